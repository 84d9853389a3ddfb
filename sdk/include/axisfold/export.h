#ifndef AXISFOLD_EXPORT_H_
#define AXISFOLD_EXPORT_H_

// Marks the library's interface. Every other symbol is hidden.
#define AXISFOLD_API __attribute__((visibility("default")))
// Hides a private class that is nested in a public one.
#define AXISFOLD_PRIVATE __attribute__((visibility("hidden")))

#endif  // AXISFOLD_EXPORT_H_
