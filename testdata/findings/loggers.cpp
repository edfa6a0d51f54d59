// Fatal messages of logging libraries. A macro picks the library, and the argument the way to die.
#include <cstdlib>
#include <cstring>
#define CASE __attribute__((noinline)) void
volatile int stock = -3;

#if defined GLOG
#include <glog/logging.h>
CASE fatal() { LOG(FATAL) << "shelf " << 7 << " is gone"; }
CASE check() { int count = stock; CHECK_GE(count, 0) << "while counting"; }
CASE survived() { LOG(ERROR) << "only an error"; abort(); }
#elif defined ABSEIL
#include <absl/base/internal/raw_logging.h>
#include <absl/status/statusor.h>
CASE raw() { ABSL_RAW_LOG(FATAL, "shelf %d is gone", 7); }
CASE status() { absl::StatusOr<int> count = absl::NotFoundError("no such shelf"); stock = count.value(); }
#if __has_include(<absl/log/check.h>)
#include <absl/log/check.h>
#include <absl/log/log.h>
CASE fatal() { LOG(FATAL) << "shelf " << 7 << " is gone"; }
CASE check() { int count = stock; CHECK_GE(count, 0) << "while counting"; }
#else
CASE fatal() { raw(); }
CASE check() { int count = stock; ABSL_RAW_CHECK(count >= 0, "while counting"); }
#endif
CASE survived() { ABSL_RAW_LOG(ERROR, "only an error"); abort(); }
#elif defined GLIB
#include <glib.h>
CASE fatal() { g_error("shelf %d is gone", 7); }
CASE check() { int count = stock; g_assert_cmpint(count, >=, 0); }
CASE survived() { g_warning("only an error"); abort(); }
CASE hungry() { stock = *(char *)g_malloc((gsize)stock >> 4); }
#elif defined QT
#include <QtCore/QtGlobal>
#include <QtCore/QDebug>
CASE fatal() { qFatal("shelf %d is gone", 7); }
CASE check() { int count = stock; Q_ASSERT(count >= 0); }
CASE survived() { qWarning("only an error"); abort(); }
#endif

int main(int, char **argv) {
#define PICK(name) if (!strcmp(argv[1], #name)) name();
    PICK(fatal) PICK(check) PICK(survived)
#if defined ABSEIL
    PICK(raw) PICK(status)
#elif defined GLIB
    PICK(hungry)
#endif
}
