#ifndef AXISFOLD_EXPORT_H_
#define AXISFOLD_EXPORT_H_

// Marks the library's interface. Every other symbol is hidden.
#define AXISFOLD_API __attribute__((visibility("default")))

#endif  // AXISFOLD_EXPORT_H_
