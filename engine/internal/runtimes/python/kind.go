package python

// kind is the layout of an object, which its class may have from a base.
type kind uint8

const (
	kindNothing kind = iota
	kindObject
	kindNone
	kindEllipsis
	kindNotImplemented
	kindBool
	kindInt
	kindFloat
	kindComplex
	kindStr
	kindBytes
	kindByteArray
	kindTuple
	kindList
	kindDict
	kindFrozenDict
	kindOrderedDict
	kindDefaultDict
	kindMappingProxy
	kindSet
	kindFrozenSet
	kindDeque
	kindRange
	kindSlice
	kindType
	kindModule
	kindNamespace
	kindFunction
	kindBuiltin
	kindMethod
	kindCell
	kindCode
	kindFrame
	kindGenerator // Coroutines and asynchronous generators too.
	kindAwaitable // It stands for one of those.
	kindException
	kindTraceback
	kindWeakReference
	kindLock
	kindRLock
	kindTask
	kindDate
	kindTime
	kindDateTime
	kindTimeDelta
	kindTimeZone
	kindArray
	kindArrayScalar
)

// kindNamed gives the kind of a type that is written in C, or kindNothing.
func kindNamed(name string) kind {
	switch name {
	case "NoneType":
		return kindNone
	case "ellipsis":
		return kindEllipsis
	case "NotImplementedType":
		return kindNotImplemented
	case "bool":
		return kindBool
	case "int":
		return kindInt
	case "float":
		return kindFloat
	case "complex":
		return kindComplex
	case "str":
		return kindStr
	case "bytes":
		return kindBytes
	case "bytearray":
		return kindByteArray
	case "tuple":
		return kindTuple
	case "list":
		return kindList
	case "dict":
		return kindDict
	case "frozendict":
		return kindFrozenDict
	case "collections.OrderedDict":
		return kindOrderedDict
	case "collections.defaultdict":
		return kindDefaultDict
	case "mappingproxy":
		return kindMappingProxy
	case "set":
		return kindSet
	case "frozenset":
		return kindFrozenSet
	case "collections.deque":
		return kindDeque
	case "range":
		return kindRange
	case "slice":
		return kindSlice
	case "type":
		return kindType
	case "module":
		return kindModule
	case "types.SimpleNamespace":
		return kindNamespace
	case "function":
		return kindFunction
	case "builtin_function_or_method":
		return kindBuiltin
	case "method":
		return kindMethod
	case "cell":
		return kindCell
	case "code":
		return kindCode
	case "frame":
		return kindFrame
	case "generator", "coroutine", "async_generator":
		return kindGenerator
	case "coroutine_wrapper", "async_generator_asend", "async_generator_athrow", "anext_awaitable":
		return kindAwaitable
	case "BaseException":
		return kindException
	case "traceback":
		return kindTraceback
	case "weakref", "weakref.ReferenceType":
		return kindWeakReference
	case "_thread.lock":
		return kindLock
	case "_thread.RLock":
		return kindRLock
	case "_asyncio.Task":
		return kindTask
	case "datetime.date":
		return kindDate
	case "datetime.time":
		return kindTime
	case "datetime.datetime":
		return kindDateTime
	case "datetime.timedelta":
		return kindTimeDelta
	case "datetime.timezone":
		return kindTimeZone
	case "numpy.ndarray":
		return kindArray
	}
	if _, isScalar := scalarElement(name); isScalar {
		return kindArrayScalar
	}
	return kindNothing
}
