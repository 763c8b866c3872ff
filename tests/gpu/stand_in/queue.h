// How the stand-ins for cuBLAS and cuDNN reach the one for the driver.

#include <functional>

// Queues work, unless the stream is not of the current context.
bool enqueue(void* stream, std::function<void()> work);
// Whether the bytes lie in one allocation of the current context.
bool is_on_device(const void* first, size_t bytes);
