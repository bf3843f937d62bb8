#include "core/formats/table_head.hpp"  // for plug-ins that include this path
