package hotspot

// Flag returns the variable behind a -XX flag, or nil if this JVM has no such flag. T must have the
// size of the flag's type, which -XX:+PrintFlagsFinal shows: int32 for int, int64 for intx, uint64
// for uintx and size_t, and uintptr for a string, which [Text] reads.
func Flag[T bool | int32 | uint32 | int64 | uint64 | float64 | uintptr](name string) *T {
	var l Lookup
	flag := "JVMFlag"
	if l.Size(flag); l.Err != nil {
		l, flag = Lookup{}, "Flag" // JDK 8 to 10
	}
	first, count := l.Static(flag+"::flags"), l.Static(flag+"::numFlags")
	stride, nameOffset, addressOffset := l.Size(flag), l.Offset(flag+"::_name"), l.Offset(flag+"::_addr")
	if l.Err != nil {
		return nil
	}
	for i := range *At[uintptr](count) {
		if entry := *At[uintptr](first) + i*stride; isText(*At[uintptr](entry + nameOffset), name) {
			return *At[*T](entry + addressOffset)
		}
	}
	return nil
}

// IsOn tells whether a boolean flag exists and is set.
func IsOn(name string) bool {
	value := Flag[bool](name)
	return value != nil && *value
}
