// Brings the states of a version 1 accumulator up to date. Version 1 held plain
// float64s; sums and moments of float64 have since gained a unit, and float
// products an exponent, as their last field.

#ifndef AXISFOLD_FUNCTION_API_ACCUMULATOR_MIGRATION_H_
#define AXISFOLD_FUNCTION_API_ACCUMULATOR_MIGRATION_H_

#include "function/api/accumulator_state.h"

namespace axisfold::internal {

// How many of the kernel's fields version 1 had.
int FieldsInVersion1(const Accumulator::State& state);

// Completes states whose other fields have been read.
void MigrateFromVersion1(const Accumulator::State& state);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_API_ACCUMULATOR_MIGRATION_H_
