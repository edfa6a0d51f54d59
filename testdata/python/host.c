// A program that embeds Python. A second interpreter runs on the main thread, beneath the first one's frames.
#include <Python.h>

static PyObject *enter(PyObject *module, PyObject *unused) {
    Py_NewInterpreter();
    PyRun_SimpleString("import os\n"
                       "def plugin(level):\n"
                       "    os.abort()\n"
                       "plugin(2)\n");
    Py_RETURN_NONE;
}

static PyMethodDef method = {"enter", enter, METH_NOARGS};

__attribute__((noinline)) static void run_script(void) {
    PyObject_SetAttrString(PyImport_AddModule("__main__"), "enter", PyCFunction_New(&method, NULL));
    PyRun_SimpleString("def script(level):\n"
                       "    enter()\n"
                       "script(1)\n");
}

int main(void) {
    Py_Initialize();
    run_script();
}
