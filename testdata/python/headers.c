// All of CPython's headers that declare what Cairn reads. Its debug information tells their layouts.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <datetime.h>
#include <frameobject.h>
#include <structmember.h>

#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif
