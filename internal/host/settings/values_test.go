package settings_test

import (
	"testing"

	"github.com/waybill-dev/waybill/internal/base/testkit"
	"github.com/waybill-dev/waybill/internal/host/settings"
)

func TestAValueIsReplacedWhereItStandsAndPutBack(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.json", `{"z": 1, "a": {"b": [ "x" /* c */ ], "c": 2}}`, "{\"z\": 1, \"a\": {\"b\": [\n  \"<y>\"\n], \"c\": 2}}"},
		{"a.toml", "[a]\r\nb = [\r\n  ']', # c\r\n] # d\r\nc = 2\r\n", "[a]\r\nb = [\"<y>\"] # d\r\nc = 2\r\n"},
		{"a.toml", "a.\"b\"='''\nx''' # d\n", "a.\"b\"=[\"<y>\"] # d\n"},
		{"a.toml", "b = 'x'\na = {c = 2, b = \"x\"}", "b = 'x'\na = {c = 2, b = [\"<y>\"]}"},
	} {
		f, err := settings.Open(c.name, []byte(c.text))
		testkit.Must(t, err)
		key := []string{"a", "b"}
		was := f.Text(key...)
		if testkit.Must(t, f.Replace(key, []string{"<y>"}, was)); string(f.Bytes()) != c.want {
			t.Errorf("got %q, want %q", f.Bytes(), c.want)
		}
		if testkit.Must(t, f.Replace(key, f.Parse(was), was)); string(f.Bytes()) != c.text {
			t.Errorf("got back %q, want %q", f.Bytes(), c.text)
		}
	}
}

func TestDroppingWhatWasAppendedGivesBackTheOriginal(t *testing.T) {
	for _, text := range []string{`{"a": []}`, `{"a": [ /* none */ ]}`, "{\r\n\t\"a\": [\r\n\t\t1, // one\r\n\t\t{}, ]}", `{"a": [[1], 2]}`} {
		f, err := settings.Open("a.json", []byte(text))
		testkit.Must(t, err)
		key, item := []string{"a"}, map[string]int{"b": 1}
		count := len(f.Get(key...).([]any))
		if testkit.Must(t, f.Append(key, item)); len(f.Get(key...).([]any)) != count+1 {
			t.Errorf("nothing was added to %q", f.Bytes())
		}
		if testkit.Must(t, f.Drop(key, item)); string(f.Bytes()) != text {
			t.Errorf("got back %q, want %q", f.Bytes(), text)
		}
	}
	f, _ := settings.Open("a.json", []byte(`{"a": [1, 2]}`))
	if testkit.Must(t, f.Drop([]string{"a"}, 1)); string(f.Bytes()) != `{"a": [ 2]}` {
		t.Errorf("got %s", f.Bytes())
	}
}
