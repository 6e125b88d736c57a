/* libkrigo: Gaussian-process conditioning that audits every answer. Start with context.h. */
#ifndef KRIGO_KRIGO_H
#define KRIGO_KRIGO_H

#include "krigo/cells.h"
#include "krigo/condition.h"
#include "krigo/fit.h"
#include "krigo/learn.h"
#include "krigo/network.h"
#include "krigo/parts.h"
#include "krigo/place.h"
#include "krigo/predict.h"
#include "krigo/rules.h"
#include "krigo/screen.h"
#include "krigo/simulate.h"
#include "krigo/validate.h"
#include "krigo/variogram.h"
#include "krigo/weights.h"
#include "krigo/wording.h"
#include "krigo/zones.h"

#endif
