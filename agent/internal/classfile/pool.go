package classfile

import "fmt"

const (
	tagText        = 1
	tagLong        = 5
	tagDouble      = 6
	tagClass       = 7
	tagMethod      = 10
	tagNameAndType = 12
)

// entrySizes gives the size of each kind of constant but text, by its tag.
var entrySizes = [...]int{3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

// pool is a constant pool that can grow.
type pool struct {
	data []byte
	// texts has an element for each index, which is empty unless the constant is text.
	texts []string
}

func readPool(r *reader) (*pool, error) {
	p := &pool{texts: make([]string, r.u2())}
	start := r.data
	for i := 1; i < len(p.texts); i++ {
		switch tag := r.u1(); {
		case tag == tagText:
			p.texts[i] = string(r.take(r.u2()))
		case tag >= len(entrySizes) || entrySizes[tag] == 0:
			return nil, fmt.Errorf("constant %d has the unknown tag %d", i, tag)
		default:
			r.take(entrySizes[tag])
			if tag == tagLong || tag == tagDouble {
				i++
			}
		}
	}
	p.data = append(p.data, start[:len(start)-len(r.data)]...)
	return p, nil
}

func (p *pool) is(index int, text string) bool {
	return index < len(p.texts) && p.texts[index] == text
}

func (p *pool) add(tag byte, references ...int) int {
	p.data = u2(append(p.data, tag), references...)
	p.texts = append(p.texts, "")
	return len(p.texts) - 1
}

func (p *pool) addText(text string) int {
	index := p.add(tagText, len(text))
	p.data = append(p.data, text...)
	return index
}

func (p *pool) addClass(name string) int {
	return p.add(tagClass, p.addText(name))
}

func (p *pool) appendTo(data []byte) []byte {
	return append(u2(data, len(p.texts)), p.data...)
}
