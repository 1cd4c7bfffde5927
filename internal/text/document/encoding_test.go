package document_test

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/streamschema/registry/internal/text/document"
)

func units(s string) []uint16 { return utf16.Encode([]rune(s)) }

func encode(order binary.AppendByteOrder, parts ...[]uint16) (data []byte) {
	for _, unit := range slices.Concat(parts...) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

var byteOrders = []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian}

func TestUTF16IsReadExactly(t *testing.T) {
	want := "a\n" + strings.Repeat("é😀\uFFFD日", 2000) // longer than any buffer of the decoder
	for _, order := range byteOrders {
		for _, mark := range []string{"", "\uFEFF"} {
			got, err := document.Text(encode(order, units(mark+want)))
			if got != want || err != nil {
				t.Errorf("%v with the mark %q: got %.20q, %v", order, mark, got, err)
			}
		}
	}
}

func TestDamagedUTF16IsRefusedWhereItIs(t *testing.T) {
	before := units(strings.Repeat("line\n", 1000) + "ab")
	for _, order := range byteOrders {
		for name, data := range map[string][]byte{
			"a first surrogate alone":  encode(order, before, []uint16{0xD83D}, units("c")),
			"a second surrogate alone": encode(order, before, []uint16{0xDE00}, units("c")),
			"two second surrogates":    encode(order, before, []uint16{0xDE00, 0xDE00}),
			"a pair cut short":         encode(order, before, []uint16{0xD83D}),
			"an odd byte":              append(encode(order, before), 'c'),
		} {
			_, err := document.Text(data)
			if err == nil || err.Error() != "line 1001, column 3: the text is damaged UTF-16" {
				t.Errorf("%s, %v: err = %v", name, order, err)
			}
		}
	}
}
