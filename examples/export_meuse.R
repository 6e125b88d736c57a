# Writes the Meuse files from the R package sp (Debian: r-cran-sp). Run it in this folder:
#   Rscript export_meuse.R
data(meuse, meuse.grid, meuse.area, package = "sp")

save <- function(table, name) write.csv(table, name, row.names = FALSE, quote = FALSE, na = "")
as_text <- function(table) {
  levels(table$ffreq) <- c("often", "sometimes", "rarely")
  levels(table$soil) <- c("calcareous", "clay", "brick")
  table
}

save(cbind(id = rownames(meuse), as_text(meuse)[setdiff(names(meuse), "dist.m")]), "meuse.csv")
save(as_text(meuse.grid)[c("x", "y", "dist", "soil", "ffreq")], "meuse_grid.csv")

ring <- paste(sprintf("[%d,%d]", meuse.area[, 1], meuse.area[, 2]), collapse = ",")
cat('{"type": "FeatureCollection",\n',
    ' "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::28992"}},\n',
    ' "features": [{"type": "Feature", "properties": {},\n',
    '  "geometry": {"type": "Polygon", "coordinates": [[', ring, ']]}}]}\n',
    sep = "", file = "meuse_area.geojson")
river <- meuse.grid[c("x", "y", "dist")]
river$dist <- round(river$dist, 3)
sp::gridded(river) <- ~ x + y
sp::write.asciigrid(river, "meuse_dist.asc", na.value = -1)
