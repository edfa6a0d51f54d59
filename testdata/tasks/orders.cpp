// Coroutines that come to rest at known awaits, reached from globals and from main's frame. The program then aborts.
#include <coroutine>
#include <cstdlib>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

template <class T> struct Task {
    struct promise_type {
        T result{};
        std::coroutine_handle<> continuation = std::noop_coroutine();
        struct Last {
            bool await_ready() noexcept { return false; }
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> h) noexcept { return h.promise().continuation; }
            void await_resume() noexcept {}
        };
        Task get_return_object() { return Task{std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        Last final_suspend() noexcept { return {}; }
        void return_value(T value) { result = value; }
        void unhandled_exception() { std::terminate(); }
    };
    std::coroutine_handle<promise_type> handle;
    explicit Task(std::coroutine_handle<promise_type> h) : handle(h) {}
    Task(Task &&other) : handle(std::exchange(other.handle, {})) {}
    ~Task() { if (handle) handle.destroy(); }
    bool await_ready() { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
        handle.promise().continuation = caller;
        return handle;
    }
    T await_resume() { return handle.promise().result; }
};

struct Event {
    std::deque<std::coroutine_handle<>> waiters;
    struct Awaiter {
        Event &event;
        bool await_ready() { return false; }
        void await_suspend(std::coroutine_handle<> h) { event.waiters.push_back(h); }
        void await_resume() {}
    };
    Awaiter wait() { return {*this}; }
};

// A callback hides the handle from the types, as most event loops do.
std::vector<std::function<void()>> callbacks;
struct Later {
    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> h) { callbacks.push_back([h] { h.resume(); }); }
    void await_resume() {}
};

Event stock;
volatile long sink;

namespace shop {

Task<int> reserve(std::string item, int count) {
    int attempt = count + 1;
    co_await std::suspend_never{};
    co_await stock.wait(); // reserve
    co_return attempt + item.size() + count;
}

Task<int> checkout(int order) {
    std::string customer = "customer " + std::to_string(order);
    int reserved = co_await reserve("tea", order % 10); // checkout
    {
        std::string receipt = "receipt";
        co_await stock.wait();
        sink = receipt.size();
    }
    co_return reserved + customer.size() + order;
}

struct Server {
    int port = 8080;
    Task<int> serve(int order) {
        Task<int> spare = checkout(99); // It is never started.
        int total = co_await checkout(order); // serve
        co_return total + port;
    }
};

Task<int> tick(int rounds) {
    for (int round = 0; round < rounds; round++) {
        co_await Later{}; // tick
        sink = round;
    }
    co_await Later{}; // ticked
    co_return rounds;
}

Task<int> pause(int turns) {
    {
        std::string gone = "out of scope";
        co_await std::suspend_always{};
        sink = gone.size();
    }
    std::vector<int> seen{turns, 2};
    co_await std::suspend_always{}; // pause
    co_return seen.size();
}

Task<int> quick() { co_return 1; }

Task<int> crash(int code) {
    co_await std::suspend_never{};
    if (code) std::abort();
    co_return code;
}

Task<int> doomed(int code) {
    int result = co_await crash(code); // doomed
    co_return result + code;
}

} // namespace shop

std::coroutine_handle<> stale;

int main(int argc, char **argv) {
    shop::Server server;
    std::map<int, std::unique_ptr<Task<int>>> connections;
    for (int order = 41; order < 43 + (argc > 1 ? std::atoi(argv[1]) : 0); order++) {
        connections[order] = std::make_unique<Task<int>>(server.serve(order));
        connections[order]->handle.resume();
    }
    // Only the callback leads to this one.
    Task<int> ticker = shop::tick(5);
    std::exchange(ticker.handle, {}).resume();
    for (int i = 0; i < 2; i++) {
        auto callback = std::move(callbacks.back());
        callbacks.pop_back();
        callback();
    }
    static Task<int> paused = shop::pause(9);
    paused.handle.resume();
    paused.handle.resume();
    Task<int> done = shop::quick();
    done.handle.resume();
    Task<int> last = shop::doomed(7);
    {
        Task<int> cancelled = shop::tick(1234);
        stale = cancelled.handle;
    }
    last.handle.resume();
    sink = connections.size();
}
