// All that a plug-in needs: problems, bounds, variants, and the layouts of the built-in problems.
#pragma once

#include "assay/bounds.hpp"
#include "assay/error.hpp"
#include "assay/layouts/gemm.hpp"
#include "assay/layouts/gray_scott.hpp"
#include "assay/layouts/jacobi.hpp"
#include "assay/layouts/particles.hpp"
#include "assay/layouts/pic_field.hpp"
#include "assay/layouts/radius_search.hpp"
#include "assay/layouts/wave.hpp"
#include "assay/register.hpp"
#include "assay/statistical.hpp"
