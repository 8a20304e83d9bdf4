package jvmti

import "strconv"

// Code is a JVMTI error code. Test for one with errors.Is.
type Code int32

// The codes, named as in the specification.
const (
	ErrInvalidThread                                 Code = 10
	ErrInvalidThreadGroup                            Code = 11
	ErrInvalidPriority                               Code = 12
	ErrThreadNotSuspended                            Code = 13
	ErrThreadSuspended                               Code = 14
	ErrThreadNotAlive                                Code = 15
	ErrInvalidObject                                 Code = 20
	ErrInvalidClass                                  Code = 21
	ErrClassNotPrepared                              Code = 22
	ErrInvalidMethodID                               Code = 23
	ErrInvalidLocation                               Code = 24
	ErrInvalidFieldID                                Code = 25
	ErrInvalidModule                                 Code = 26
	ErrNoMoreFrames                                  Code = 31
	ErrOpaqueFrame                                   Code = 32
	ErrTypeMismatch                                  Code = 34
	ErrInvalidSlot                                   Code = 35
	ErrDuplicate                                     Code = 40
	ErrNotFound                                      Code = 41
	ErrInvalidMonitor                                Code = 50
	ErrNotMonitorOwner                               Code = 51
	ErrInterrupt                                     Code = 52
	ErrInvalidClassFormat                            Code = 60
	ErrCircularClassDefinition                       Code = 61
	ErrFailsVerification                             Code = 62
	ErrUnsupportedRedefinitionMethodAdded            Code = 63
	ErrUnsupportedRedefinitionSchemaChanged          Code = 64
	ErrInvalidTypestate                              Code = 65
	ErrUnsupportedRedefinitionHierarchyChanged       Code = 66
	ErrUnsupportedRedefinitionMethodDeleted          Code = 67
	ErrUnsupportedVersion                            Code = 68
	ErrNamesDontMatch                                Code = 69
	ErrUnsupportedRedefinitionClassModifiersChanged  Code = 70
	ErrUnsupportedRedefinitionMethodModifiersChanged Code = 71
	ErrUnsupportedRedefinitionClassAttributeChanged  Code = 72
	ErrUnsupportedOperation                          Code = 73
	ErrUnmodifiableClass                             Code = 79
	ErrUnmodifiableModule                            Code = 80
	ErrNotAvailable                                  Code = 98
	ErrMustPossessCapability                         Code = 99
	ErrNullPointer                                   Code = 100
	ErrAbsentInformation                             Code = 101
	ErrInvalidEventType                              Code = 102
	ErrIllegalArgument                               Code = 103
	ErrNativeMethod                                  Code = 104
	ErrClassLoaderUnsupported                        Code = 106
	ErrOutOfMemory                                   Code = 110
	ErrAccessDenied                                  Code = 111
	ErrWrongPhase                                    Code = 112
	ErrInternal                                      Code = 113
	ErrUnattachedThread                              Code = 115
	ErrInvalidEnvironment                            Code = 116
)

var codeNames = [...]string{
	0:                                       "NONE",
	ErrInvalidThread:                        "INVALID_THREAD",
	ErrInvalidThreadGroup:                   "INVALID_THREAD_GROUP",
	ErrInvalidPriority:                      "INVALID_PRIORITY",
	ErrThreadNotSuspended:                   "THREAD_NOT_SUSPENDED",
	ErrThreadSuspended:                      "THREAD_SUSPENDED",
	ErrThreadNotAlive:                       "THREAD_NOT_ALIVE",
	ErrInvalidObject:                        "INVALID_OBJECT",
	ErrInvalidClass:                         "INVALID_CLASS",
	ErrClassNotPrepared:                     "CLASS_NOT_PREPARED",
	ErrInvalidMethodID:                      "INVALID_METHODID",
	ErrInvalidLocation:                      "INVALID_LOCATION",
	ErrInvalidFieldID:                       "INVALID_FIELDID",
	ErrInvalidModule:                        "INVALID_MODULE",
	ErrNoMoreFrames:                         "NO_MORE_FRAMES",
	ErrOpaqueFrame:                          "OPAQUE_FRAME",
	ErrTypeMismatch:                         "TYPE_MISMATCH",
	ErrInvalidSlot:                          "INVALID_SLOT",
	ErrDuplicate:                            "DUPLICATE",
	ErrNotFound:                             "NOT_FOUND",
	ErrInvalidMonitor:                       "INVALID_MONITOR",
	ErrNotMonitorOwner:                      "NOT_MONITOR_OWNER",
	ErrInterrupt:                            "INTERRUPT",
	ErrInvalidClassFormat:                   "INVALID_CLASS_FORMAT",
	ErrCircularClassDefinition:              "CIRCULAR_CLASS_DEFINITION",
	ErrFailsVerification:                    "FAILS_VERIFICATION",
	ErrUnsupportedRedefinitionMethodAdded:   "UNSUPPORTED_REDEFINITION_METHOD_ADDED",
	ErrUnsupportedRedefinitionSchemaChanged: "UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED",
	ErrInvalidTypestate:                     "INVALID_TYPESTATE",
	ErrUnsupportedRedefinitionHierarchyChanged:       "UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED",
	ErrUnsupportedRedefinitionMethodDeleted:          "UNSUPPORTED_REDEFINITION_METHOD_DELETED",
	ErrUnsupportedVersion:                            "UNSUPPORTED_VERSION",
	ErrNamesDontMatch:                                "NAMES_DONT_MATCH",
	ErrUnsupportedRedefinitionClassModifiersChanged:  "UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED",
	ErrUnsupportedRedefinitionMethodModifiersChanged: "UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED",
	ErrUnsupportedRedefinitionClassAttributeChanged:  "UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED",
	ErrUnsupportedOperation:                          "UNSUPPORTED_OPERATION",
	ErrUnmodifiableClass:                             "UNMODIFIABLE_CLASS",
	ErrUnmodifiableModule:                            "UNMODIFIABLE_MODULE",
	ErrNotAvailable:                                  "NOT_AVAILABLE",
	ErrMustPossessCapability:                         "MUST_POSSESS_CAPABILITY",
	ErrNullPointer:                                   "NULL_POINTER",
	ErrAbsentInformation:                             "ABSENT_INFORMATION",
	ErrInvalidEventType:                              "INVALID_EVENT_TYPE",
	ErrIllegalArgument:                               "ILLEGAL_ARGUMENT",
	ErrNativeMethod:                                  "NATIVE_METHOD",
	ErrClassLoaderUnsupported:                        "CLASS_LOADER_UNSUPPORTED",
	ErrOutOfMemory:                                   "OUT_OF_MEMORY",
	ErrAccessDenied:                                  "ACCESS_DENIED",
	ErrWrongPhase:                                    "WRONG_PHASE",
	ErrInternal:                                      "INTERNAL",
	ErrUnattachedThread:                              "UNATTACHED_THREAD",
	ErrInvalidEnvironment:                            "INVALID_ENVIRONMENT",
}

// Error returns the code's name and number.
func (c Code) Error() string {
	if c < 0 || int(c) >= len(codeNames) || codeNames[c] == "" {
		return "JVMTI error " + strconv.Itoa(int(c))
	}
	return "JVMTI_ERROR_" + codeNames[c] + " (" + strconv.Itoa(int(c)) + ")"
}
