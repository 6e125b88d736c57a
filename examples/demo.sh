#!/usr/bin/env bash
# Zinc on the Meuse flood plain: a map, parcels against a limit, and where to sample next.
# Usage: demo.sh OUTPUT_FOLDER
set -euo pipefail
data=$(dirname "$0")
out=$1
mkdir -p "$out"

show() { echo; echo "\$ $*"; "$@"; }
readings=$data/meuse.csv area=$data/meuse_area.geojson parcels=$data/meuse_parcels.geojson

# Floods brought the zinc, so the trend follows the distance from the river. krigo chooses the rest.
river=(--covariates "river=$data/meuse_dist.asc" --crs EPSG:28992)
show krigo fit "$readings" --value zinc "${river[@]}" -o "$out/zinc.json"

job=(--model "$out/zinc.json" "${river[@]}" --above 500 --quiet)
map=("$readings" "${job[@]}" --cell 20 --mask "$area")
show krigo predict "${map[@]}" -o "$out/zinc.tif"
show krigo predict "${map[@]}" --title "Zinc in the topsoil by the Meuse" --units mg/kg \
  --breaks 150,200,300,500,1000 --overlay "$parcels" -o "$out/zinc.pdf" --report "$out/map.html"
show krigo predict "$readings" "${job[@]}" --zones "$parcels" --title "Zinc by parcel" --units mg/kg \
  -o "$out/parcels.csv" --report "$out/parcels.html"
show krigo place -k 5 --existing "$readings" "${job[@]}" --region "$area" --cell 80 \
  -o "$out/next_sites.csv" --report "$out/next_sites.html"

echo
echo "Each parcel's mean zinc in mg/kg, and its hectares above 500, with their 95% intervals:"
awk -F, 'NR > 1 { printf "  %-3s %4.0f (%3.0f to %4.0f)  %4.1f (%4.1f to %4.1f) of %2.0f\n",
  $1, $3, $5, $6, $11 / 1e4, $12 / 1e4, $13 / 1e4, $2 / 1e4 }' "$out/parcels.csv"
echo
echo "The five samples that would best settle where that limit lies:"
awk -F, 'NR > 1 { print "  " $2, $3 }' "$out/next_sites.csv"
echo
echo "In $out: map.html, parcels.html and next_sites.html to hand on, zinc.pdf to print, and"
echo "zinc.tif for a GIS."
