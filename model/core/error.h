#pragma once

#include <exception>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>

namespace tl {

/// Any failure that a user should hear about. Code that knows only the cause throws that, and callers add the
/// file and the tensor on the way up.
class Error : public std::runtime_error {
public:
    explicit Error(std::string cause = {}, std::string file = {}, std::string tensor = {})
        : std::runtime_error(messageOf(cause, file, tensor)),
          m_cause(std::move(cause)),
          m_file(std::move(file)),
          m_tensor(std::move(tensor))
    {
    }

    static Error mismatch(const std::string& subject, const std::string& expected, const std::string& found)
    {
        return Error(subject + ": expected " + expected + ", found " + found);
    }

    /// Fills in the parts that are still unknown.
    Error within(const std::string& file, const std::string& tensor = {}) const
    {
        return Error(m_cause, m_file.empty() ? file : m_file, m_tensor.empty() ? tensor : m_tensor);
    }

    const std::string& cause() const { return m_cause; }
    const std::string& file() const { return m_file; }
    const std::string& tensor() const { return m_tensor; }

private:
    static std::string messageOf(const std::string& cause, const std::string& file, const std::string& tensor)
    {
        std::string message =
            (file.empty() ? "" : file + ": ") + (tensor.empty() ? "" : "tensor '" + tensor + "': ") + cause;
        // `what()` would end at a NUL, before the cause.
        for (auto nul = message.find('\0'); nul != std::string::npos; nul = message.find('\0', nul))
            message.replace(nul, 1, "\\x00");
        return message;
    }

    std::string m_cause;
    std::string m_file;
    std::string m_tensor;
};

/// Not an `Error`, so that the handlers which report one bad tensor and carry on let it pass.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

/// The exception that is being handled, whatever its type, as a user should hear of it.
inline Error currentError()
try {
    throw;
} catch (const Error& error) {
    return error;
} catch (const std::bad_alloc&) {
    return Error("there is not enough memory");
} catch (const std::exception& error) {
    return Error(error.what());
}

inline void throwIfStopped(const std::stop_token& stop)
{
    if (stop.stop_requested())
        throw Cancelled();
}

} // namespace tl
