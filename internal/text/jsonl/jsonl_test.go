package jsonl_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/streamschema/registry/internal/text/jsonl"
)

func TestEach(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"é\":1}\r\n{}")
	if err != nil {
		t.Fatal(err)
	}
	const limit = 100_000
	long := `{"a":"` + strings.Repeat("x", limit-8) + `"}`
	for text, want := range map[string]string{
		"":                                      "",
		"\uFEFF{}\r\n\r\n  \n\uFEFF{\"a\":1}":   `1={} 4={"a":1} `,
		"{bad\n{}\n":                            `1={bad 2={} `,
		utf16:                                   `1={"é":1} 2={} `,
		"\n[ ]\n":                               "",
		"[{\"a\":\"],\\\"\"} ,\n{\"b\":[1,2]}]": `1={"a":"],\""} 2={"b":[1,2]} `,
		"[{},]":                                 "1={} 1= ",
		"[{},\n{":                               "1={} 2={ !",
		"[{}]\n{}":                              "1={} !",
		"{\n\"a\":{}}\n{\n}\n{":                 "1={\n\"a\":{}} 3={\n} 5={ !",
		"{ \n}":                                 "1={ \n} ",
		"[INFO] x\n{}":                          "1=[INFO] x 2={} ",
		"a\x00\x00\xd8b\x00=\xd8\x00\xdec":      "1=a\xffb😀\xff ",
		"a\x00\xfd\xff\x00\xdc\x00\xdc\xfd\xff\x00\xd8\xfd\xff": "1=a\uFFFD\xff\uFFFD\xff\uFFFD ",
		"\x1f\x8b":                           "!",
		long + "\r\n" + long + "x\n{}":       "1=at 2=past 3={} ",
		long + strings.Repeat(" ", 99) + "x": "1=past ",
		"[" + long + "," + long + "x,{}]":    "1=at 1=past 1={} ",
	} {
		var got strings.Builder
		err := jsonl.Each(strings.NewReader(text), limit, func(line int, record []byte) {
			if len(record) > limit {
				record = []byte("past")
			} else if len(record) == limit {
				record = []byte("at")
			}
			fmt.Fprintf(&got, "%d=%s ", line, record)
		})
		if errors.Is(err, jsonl.ErrLayout) {
			got.WriteString("!")
		}
		if got.String() != want {
			t.Errorf("%.40q: got %q, %v; want %q", text, &got, err, want)
		}
	}
}
