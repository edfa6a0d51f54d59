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

var kinds = map[string]kind{
	"NoneType": kindNone, "ellipsis": kindEllipsis, "NotImplementedType": kindNotImplemented, "bool": kindBool,
	"int": kindInt, "float": kindFloat, "complex": kindComplex, "str": kindStr, "bytes": kindBytes,
	"bytearray": kindByteArray, "tuple": kindTuple, "list": kindList, "dict": kindDict, "frozendict": kindFrozenDict,
	"collections.OrderedDict": kindOrderedDict, "collections.defaultdict": kindDefaultDict,
	"mappingproxy": kindMappingProxy, "set": kindSet, "frozenset": kindFrozenSet, "collections.deque": kindDeque,
	"range": kindRange, "slice": kindSlice, "type": kindType, "module": kindModule,
	"types.SimpleNamespace": kindNamespace, "function": kindFunction, "builtin_function_or_method": kindBuiltin,
	"method": kindMethod, "cell": kindCell, "code": kindCode, "frame": kindFrame, "generator": kindGenerator,
	"coroutine": kindGenerator, "async_generator": kindGenerator, "coroutine_wrapper": kindAwaitable,
	"async_generator_asend": kindAwaitable, "async_generator_athrow": kindAwaitable,
	"anext_awaitable": kindAwaitable, "BaseException": kindException, "traceback": kindTraceback,
	"weakref": kindWeakReference, "weakref.ReferenceType": kindWeakReference, "_thread.lock": kindLock,
	"_thread.RLock": kindRLock, "_asyncio.Task": kindTask, "datetime.date": kindDate, "datetime.time": kindTime,
	"datetime.datetime": kindDateTime, "datetime.timedelta": kindTimeDelta, "datetime.timezone": kindTimeZone,
	"numpy.ndarray": kindArray,
}

// kindNamed gives the kind of a type that is written in C, or kindNothing.
func kindNamed(name string) kind {
	if _, isScalar := scalarElement(name); isScalar {
		return kindArrayScalar
	}
	return kinds[name]
}
