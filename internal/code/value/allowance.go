package value

const (
	// longText is where copying a value starts to cost more than reading the code that asks for it.
	longText = 1 << 10
	// manyParts is the same for a value's parts, each of which counts as partSize bytes.
	manyParts, partSize = 100, 32
	// allowedText is how much long text one file may handle.
	allowedText = 64 << 20
)

// Allowance keeps a few lines from using a long text over and over. The zero value is unspent.
type Allowance struct{ spent int }

// Admits counts a use of a value, and reports whether it can be afforded. A short one always can.
func (a *Allowance) Admits(v Value) bool {
	length, parts := v.textLength(), 0
	for _, a := range v {
		parts += len(a.Parts)
	}
	if length < longText && parts < manyParts {
		return true
	}
	a.spent += length + parts*partSize
	return a.spent <= allowedText
}

func (v Value) textLength() (length int) {
	for _, a := range v {
		length += int(a.length)
	}
	return length
}
