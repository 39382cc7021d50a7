package cli

import "testing"

func TestEachCommandIsListedUnderItsName(t *testing.T) {
	for _, c := range commands {
		if built := c.build(&app{}).Name(); built != c.name {
			t.Errorf("%s is listed as %s", built, c.name)
		}
	}
}
