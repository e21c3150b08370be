// The module beacon._engine: Engine and Session, with Arrow's capsules for rows.
#include "engine/engine.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <arrow/c/abi.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace nb = nanobind;
using nb::literals::operator""_a;

namespace beacon {
namespace {

// Python looks at signals only between its own steps, so while the engine has the main thread, Ctrl-C cancels from the
// handler. Python's own handler is told too.
class Interruption {
 public:
  static inline unsigned long main_thread = 0;

  explicit Interruption(Session& session) : is_set_(PyThread_get_thread_ident() == main_thread && running == nullptr) {
    is_set_ = is_set_ && sigaction(SIGINT, nullptr, &previous) == 0 && (previous.sa_flags & SA_SIGINFO) == 0 &&
              previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN;
    if (!is_set_) return;
    running = &session;
    struct sigaction own = previous;
    own.sa_handler = [](int number) {
      if (Session* cancelled = running) cancelled->Cancel();
      previous.sa_handler(number);
    };
    sigaction(SIGINT, &own, nullptr);
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    if (!is_set_) return;
    sigaction(SIGINT, &previous, nullptr);
    running = nullptr;
  }

 private:
  static inline std::atomic<Session*> running = nullptr;
  static inline struct sigaction previous{};

  bool is_set_;
};

template <typename T>
struct Released {
  void operator()(T* value) const {
    if (value->release != nullptr) value->release(value);
    delete value;
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Released<T>>;

template <typename T>
nb::capsule Capsule(Owned<T> value, const char* name) {
  return {value.release(), name, [](void* own) noexcept { Released<T>()(static_cast<T*>(own)); }};
}

// What is left of it is released with the result. Null for None.
Owned<ArrowArrayStream> TakeStream(const nb::handle& rows) {
  if (rows.is_none()) return nullptr;
  const nb::object capsule = rows.attr("__arrow_c_stream__")();
  auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (stream == nullptr) throw nb::python_error();
  return Owned<ArrowArrayStream>(new ArrowArrayStream(std::exchange(*stream, {})));
}

std::string Text(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes Bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }
nb::object Lossy(std::string_view text) {
  // NOLINTNEXTLINE(*-stringview-data-usage): the size goes with it.
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

// A session and the stream of its last statement. For one thread at a time, but for Cancel.
class PythonSession {
 public:
  PythonSession(std::shared_ptr<const Engine> engine, nb::object on_progress, std::optional<ServerAddress> server)
      : engine_(std::move(engine)),
        on_progress_(std::move(on_progress)),
        session_(*engine_, MakeObserver(), {.server = std::move(server)}) {}

  template <typename Work>
  void Run(const Work& work) {
    try {
      const nb::gil_scoped_release released;
      const Interruption interruption(session_);
      work(session_);
    } catch (const Error&) {
      RaiseWhatIsPending();
      throw;
    }
    RaiseWhatIsPending();
  }

  template <typename Work>
  void Start(const Work& work) {
    Run([&](Session& session) {
      stream_.reset();
      Owned<ArrowArrayStream> stream(new ArrowArrayStream{});
      work(session, *stream);
      stream_ = std::move(stream);
    });
  }

  void Close() {
    Run([&](Session&) { stream_.reset(); });
  }

  // `get` is one of the stream's functions.
  template <typename T>
  Owned<T> Take(int (*ArrowArrayStream::*get)(ArrowArrayStream*, T*)) {
    Owned<T> value(new T{});
    Run([&](Session&) {
      if (!stream_) throw Error("there is no result");
      if (const int code = ((*stream_).*get)(stream_.get(), value.get()))
        throw QueryError(static_cast<std::errc>(code), stream_->get_last_error(stream_.get()));
    });
    return value;
  }

  nb::list TakeNotices() {
    nb::list notices;
    for (const std::string& notice : std::exchange(notices_, {})) notices.append(Lossy(notice));
    return notices;
  }

  void Cancel() { session_.Cancel(); }
  bool is_in_transaction() const { return session_.is_in_transaction(); }
  int64_t rows() const { return session_.rows(); }

 private:
  Observer MakeObserver() {
    Observer observer{.on_notice = [this](const std::string& notice) { notices_.push_back(notice); }};
    if (!on_progress_.is_none()) observer.on_progress = [this](double fraction) { ShowProgress(fraction); };
    return observer;
  }

  void ShowProgress(double fraction) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_shown_ < std::chrono::milliseconds(100)) return;
    last_shown_ = now;
    const nb::gil_scoped_acquire held;
    try {
      on_progress_(fraction);
    } catch (const nb::python_error&) {
      pending_ = std::current_exception();
      session_.Cancel();
    }
  }

  void RaiseWhatIsPending() {
    if (pending_) std::rethrow_exception(std::exchange(pending_, nullptr));
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  std::shared_ptr<const Engine> engine_;
  nb::object on_progress_;
  std::vector<std::string> notices_;
  std::chrono::steady_clock::time_point last_shown_;
  std::exception_ptr pending_;
  Session session_;
  Owned<ArrowArrayStream> stream_;
};

void RaiseInPython(const std::exception_ptr& failure, void* /*payload*/) try {
  std::rethrow_exception(failure);
} catch (const Error& error) {
  const nb::object raised =
      nb::module_::import_("beacon.errors").attr("of_engine")(static_cast<int>(CauseOf(error)), Lossy(error.what()));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void BindEngine(nb::module_& module) {
  nb::class_<Engine>(module, "Engine")
      .def(nb::new_([](std::string root, std::optional<std::string> data_dir, std::optional<unsigned> threads,
                       const std::optional<std::string>& memory_limit, bool read_only) {
             EngineOptions options{std::move(root), threads, std::nullopt, std::move(data_dir), read_only};
             if (memory_limit) options.memory_limit = EngineOptions::ParseSize(*memory_limit);
             const nb::gil_scoped_release released;
             return std::make_shared<Engine>(options);
           }),
           "root"_a, "data_dir"_a.none(), "threads"_a.none(), "memory_limit"_a.none(), "read_only"_a);
  nb::class_<ServerAddress>(module, "ServerAddress")
      .def_static("parse", &ServerAddress::Parse)
      .def_rw("username", &ServerAddress::username)
      .def_rw("password", &ServerAddress::password)
      .def_rw("token", &ServerAddress::token)
      .def_rw("authorities", &ServerAddress::authorities)
      .def_rw("uses_tls", &ServerAddress::uses_tls);
}

void BindStatements(nb::class_<PythonSession>& type) {
  type.def(
          "query",
          [](PythonSession& self, const std::string& sql, const nb::handle& parameters) {
            const Owned<ArrowArrayStream> values = TakeStream(parameters);
            self.Start([&](Session& session, ArrowArrayStream& out) { session.QueryArrow(sql, out, values.get()); });
          },
          "sql"_a, "parameters"_a.none())
      .def("execute",
           [](PythonSession& self, const std::string& sql, const nb::handle& parameters) {
             const Owned<ArrowArrayStream> values = TakeStream(parameters);
             int64_t rows = 0;
             self.Run([&](Session& session) { rows = session.Execute(sql, values.get()); });
             return rows;
           })
      .def(
          "write",
          [](PythonSession& self, const std::string& sql, const nb::handle& parameters, std::string path,
             std::string format, decltype(OutputTarget::options) options) {
            const Owned<ArrowArrayStream> values = TakeStream(parameters);
            const OutputTarget target{std::move(path), std::move(format), std::move(options)};
            self.Run([&](Session& session) { session.QueryToFile(sql, target, values.get()); });
          },
          "sql"_a, "parameters"_a.none(), "path"_a, "format"_a, "options"_a)
      .def(
          "register",
          [](PythonSession& self, const std::string& name, const nb::handle& rows) {
            const Owned<ArrowArrayStream> stream = TakeStream(rows);
            self.Run([&](Session& session) { session.Register(name, stream.get()); });
          },
          "name"_a, "rows"_a.none());
}

void BindSplits(nb::class_<PythonSession>& type) {
  type.def(
          "plan_splits",
          [](PythonSession& self, const std::string& sql, const nb::handle& parameters, uint64_t count,
             uint64_t most_rows) {
            const Owned<ArrowArrayStream> values = TakeStream(parameters);
            SplitPlan plan;
            self.Start([&](Session& session, ArrowArrayStream& out) {
              plan = session.PlanSplits(sql, {count, most_rows}, out, values.get());
            });
            nb::list shares;
            for (const std::string& share : plan.shares) shares.append(Bytes(share));
            return nb::make_tuple(Bytes(plan.work), shares, Bytes(plan.merge));
          },
          "sql"_a, "parameters"_a.none(), "count"_a, "most_rows"_a)
      .def("query_split",
           [](PythonSession& self, const nb::bytes& work, const nb::bytes& share) {
             self.Start([work = Text(work), share = Text(share)](Session& session, ArrowArrayStream& out) {
               session.QuerySplit(work, share, out);
             });
           })
      .def(
          "merge_splits",
          [](PythonSession& self, const nb::bytes& merge, const nb::handle& partials) {
            const Owned<ArrowArrayStream> rows = TakeStream(partials);
            self.Start([&rows, merge = Text(merge)](Session& session, ArrowArrayStream& out) {
              session.MergeSplits(merge, rows.get(), out);
            });
          },
          "merge"_a, "partials"_a.none());
}

}  // namespace
}  // namespace beacon

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_engine, module) {
  using beacon::PythonSession;
  // Connections may well be open when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(beacon::RaiseInPython);
  beacon::Interruption::main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  module.attr("version") = beacon::Version();
  module.def("is_one_query", &beacon::Session::IsOneQuery);
  beacon::BindEngine(module);
  nb::class_<PythonSession> session(module, "Session");
  session
      .def(nb::init<std::shared_ptr<const beacon::Engine>, nb::object, std::optional<beacon::ServerAddress>>(),
           "engine"_a, "on_progress"_a.none(), "server"_a.none())
      .def(
          "schema",
          [](PythonSession& self) { return beacon::Capsule(self.Take(&ArrowArrayStream::get_schema), "arrow_schema"); })
      .def("next_batch",
           [](PythonSession& self) -> nb::object {
             auto batch = self.Take(&ArrowArrayStream::get_next);
             return batch->release != nullptr ? beacon::Capsule(std::move(batch), "arrow_array") : nb::none();
           })
      .def("close_result", &PythonSession::Close)
      .def("take_notices", &PythonSession::TakeNotices)
      .def("cancel", &PythonSession::Cancel)
      .def_prop_ro("is_in_transaction", &PythonSession::is_in_transaction)
      .def_prop_ro("rows", &PythonSession::rows);
  beacon::BindStatements(session);
  beacon::BindSplits(session);
}
