#include "debuginfo/object.hpp"
