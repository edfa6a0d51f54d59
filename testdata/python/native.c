// An extension that fails in the ways that extensions do.
#include <Python.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t cache_mutex = PTHREAD_MUTEX_INITIALIZER;

struct job {
    PyObject *payload;
    int *result;
};

__attribute__((noinline)) static void store(struct job *job) { *job->result = 1; }

static PyObject *crash(PyObject *module, PyObject *payload) {
    struct job job = {payload, NULL};
    store(&job);
    Py_RETURN_NONE;
}

static PyObject *call_back(PyObject *module, PyObject *function) {
    PyObject *result = PyObject_CallNoArgs(function);
    Py_XDECREF(result);
    Py_RETURN_NONE;
}

static PyObject *give_up(PyObject *module, PyObject *message) { Py_FatalError(PyUnicode_AsUTF8(message)); }
__attribute__((optimize("O2"))) static PyObject *refuse(PyObject *module, PyObject *unused) { Py_FatalError("no way"); }

// It lets go of the object that its caller's variable still names.
static PyObject *over_release(PyObject *module, PyObject *victim) {
    while (Py_REFCNT(victim) > 1) Py_DECREF(victim);
    Py_DECREF(victim);
    abort();
}

static volatile int mutex_taken, gil_taken;

static PyObject *mutex_then_gil(PyObject *module, PyObject *unused) {
    Py_BEGIN_ALLOW_THREADS
    pthread_mutex_lock(&cache_mutex);
    mutex_taken = 1;
    while (!gil_taken) usleep(1000);
    Py_END_ALLOW_THREADS
    Py_RETURN_NONE;
}

static PyObject *gil_then_mutex(PyObject *module, PyObject *unused) {
    Py_BEGIN_ALLOW_THREADS
    while (!mutex_taken) usleep(1000);
    Py_END_ALLOW_THREADS
    gil_taken = 1;
    write(1, "ready\n", 6);
    pthread_mutex_lock(&cache_mutex);
    Py_RETURN_NONE;
}

// It leaves no way to unwind past itself.
static PyObject *smash(PyObject *module, PyObject *unused) {
    void **frame = __builtin_frame_address(0);
    frame[0] = frame[1] = (void *)8;
    abort();
}

static PyMethodDef methods[] = {
    {"crash", crash, METH_O},
    {"call_back", call_back, METH_O},
    {"give_up", give_up, METH_O},
    {"refuse", refuse, METH_NOARGS},
    {"over_release", over_release, METH_O},
    {"mutex_then_gil", mutex_then_gil, METH_NOARGS},
    {"gil_then_mutex", gil_then_mutex, METH_NOARGS},
    {"smash", smash, METH_NOARGS},
    {NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", NULL, -1, methods};

PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&definition); }
