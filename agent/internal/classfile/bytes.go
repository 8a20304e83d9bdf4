package classfile

import "encoding/binary"

// reader panics at the end of its data; AddHooks turns that into an error.
type reader struct{ data []byte }

func (r *reader) take(count int) []byte {
	if count > len(r.data) {
		panic(errTruncated)
	}
	taken := r.data[:count:count]
	r.data = r.data[count:]
	return taken
}

func (r *reader) u1() int { return int(r.take(1)[0]) }
func (r *reader) u2() int { return int(binary.BigEndian.Uint16(r.take(2))) }
func (r *reader) u4() int { return int(binary.BigEndian.Uint32(r.take(4))) }

func u2(data []byte, values ...int) []byte {
	for _, value := range values {
		data = binary.BigEndian.AppendUint16(data, uint16(value))
	}
	return data
}

func sized(data, content []byte) []byte {
	return append(binary.BigEndian.AppendUint32(data, uint32(len(content))), content...)
}

type attribute struct {
	name int
	data []byte
}

func (r *reader) attributes() []attribute {
	attributes := make([]attribute, r.u2())
	for i := range attributes {
		attributes[i] = attribute{r.u2(), r.take(r.u4())}
	}
	return attributes
}

func appendAttributes(data []byte, attributes []attribute) []byte {
	data = u2(data, len(attributes))
	for _, a := range attributes {
		data = sized(u2(data, a.name), a.data)
	}
	return data
}
