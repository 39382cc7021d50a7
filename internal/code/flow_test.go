package code_test

import (
	"testing"

	"github.com/waybill-dev/waybill/evidence"
)

func TestAShellFunctionHidesAProgramOnlyWhereItIsSurelyDefined(t *testing.T) {
	const removes = "exec rm; delete /a"
	check(t, evidence.Automatic, inFile("bash", "x.sh"),
		`rm() { :; }; rm /a`, "",
		`if :; then rm() { :; }; else rm() { echo; }; fi; rm /a`, "",
		`if :; then rm() { :; }; else exit 1; fi; rm /a`, "",
		`if false; then rm() { :; }; fi; rm /a`, removes,
		`command -v tool || tool() { :; }; tool`, "exec tool",
		`(rm() { :; }); rm /a`, removes,
		`rm() { :; } | :; rm /a`, removes,
		`rm() { :; } & rm /a`, removes,
		`rm() { :; }; unset -f rm; rm /a`, removes,
		`rm() { :; }; unset rm; rm /a`, removes,
		`rm() { :; }; unset -v rm; rm /a`, "",
		`rm() { :; }; trap 'rm /a' EXIT; unset -f rm`, removes,
		`f() { rm "$1"; } && f /a`, removes,
		`if :; then tidy() { rm /a; }; trap tidy EXIT; fi`, removes,
		`(a() { b; }; b() { rm /a; }; a)`, removes,
		`cd() { builtin cd "$@"; }; cd /; rm a`, removes,
		`command eval 'rm /a'`, removes,
		`if :; then c=eval; else c=echo; fi; builtin $c 'rm /a'`, removes,
		`alias ls='rm /a'`, removes+"; delete ? from its arguments",
		`. "${0%/*}/lib.sh"; log; rm /a`+"\n-- lib.sh --\n[ -n \"$loaded\" ] && return\nlog() { :; }\nrm() { :; }", removes,
	)
}

func TestAShellVariableHoldsWhatAnyWayThereGaveIt(t *testing.T) {
	check(t, evidence.Automatic, func(code string) string { return inFile("bash", "x.sh")("x=/a; " + code) },
		`x=/b | :; rm $x`, "exec rm; delete /a",
		`: | x=/b; rm $x`, "exec rm; delete /a; delete /b",
		`x=/b & rm $x`, "exec rm; delete /a",
		`(trap 'rm $x' EXIT; x=/b)`, "exec rm; delete /a; delete /b",
		`f() { : && return; x=/b; }; f; rm $x`, "exec rm; delete /a; delete /b",
		`f() { : && return; x=/b; rm $x; }; f`, "exec rm; delete /b",
		`f() { return; }; f; x=/b; :; x=/c; (return); x=/d; rm $x`, "exec rm; delete /d",
		`f() { (local x); x=/b; }; f; rm $x`, "exec rm; delete /b",
		`f() { rm $x; }; x=/b f; rm $x/c`, "exec rm; delete /b; delete /a/c",
		`if :; then f() { x=/b; }; else f() { x=/c; }; fi; f; rm $x`, "exec rm; delete /b; delete /c",
		`if :; then rm $x; elif x=/b; then rm $x/c; fi`, "exec rm; delete /a; delete /b/c",
		`: || x=/b && rm $x`, "exec rm; delete /a; delete /b",
		`: && x=/b && rm $x`, "exec rm; delete /b",
		`case $1 in a) x=/b;& b) rm $x;; esac`, "exec rm; delete /a; delete /b",
		`case $1 in a) x=/b;; *) x=/c;; esac; rm $x`, "exec rm; delete /b; delete /c",
		`case $1 in a) x=/b;; *) x=/c; exit;; esac; rm $x`, "exec rm; delete /b",
		`trap 'rm $x' EXIT; if :; then x=/b; exit; fi`, "exec rm; delete /a; delete /b",
		`f() { if :; then x=/b; : && return; exit; fi; }; f; rm $x`, "exec rm; delete /a; delete /b",
		`for i in 1; do x=/b; done; rm $x`, "exec rm; delete /b",
		`for i in *.c; do x=/b; done; rm $x`, "exec rm; delete /a; delete /b",
		`for i in 1; do for j in 1; do : && break 2; done; x=/b; done; rm $x`, "exec rm; delete /a; delete /b",
		`unset -f x; rm $x`, "exec rm; delete /a",
		`declare x; rm $x`, "exec rm; delete /a",
		`export "x=/b"; rm $x; n=x; declare $n=/c; rm $x`, "exec rm; delete /b; delete /c",
		`f() { local -n r=$1; rm $r/b; }; f x; rm $x`, "exec rm; delete /a/b; delete /a; delete ?",
		`l=($x); : && l+=(/b); if :; then l+=(/c); else l+=(/d); fi; l+=(/e); rm "${l[@]}"`, "exec rm; delete /a; delete /b; delete /c; delete /d; delete /e",
		`l=(rm); : && l=(touch); l+=($x); "${l[@]}"`, "exec rm; exec touch; delete /a; write /a",
		`l=([1]=$x [0]=/b); rm ${l[0]}`, "exec rm; delete /a; delete /b",
		`x=$x/; rm ${x%/}b`, "exec rm; delete /ab",
		`rm $(printf '%s/%03d' $x 1)`, "exec rm; delete /a/…",
	)
}

func TestAPythonNameHidesABuiltInOnlyWhereItIsSurelySet(t *testing.T) {
	check(t, evidence.Automatic, inFile("python3", "x.py"),
		"def open(p): pass\nopen('/a')", "",
		"from gui import open\ndef f(): open('/a')", "dependency gui; ? dependency-not-read x.py:1",
		"def f(t):\n  if t: open = print\n  open('/a')", "",
		"if False:\n  def open(p): pass\nopen('/a')", "read /a",
		"if False: eval = None\neval(input())", "eval Python from its input",
		"def open(p): pass\ndel open\nopen('/a')", "read /a",
		"open('/a')\ndef open(p): pass", "read /a",
		"for open in []: pass\nopen('/a')", "read /a",
		"open = open\nopen('/a')", "read /a",
		"class A:\n  open('/a')\n  def open(self): pass", "read /a",
	)
}

func TestAJavaScriptVariableHoldsWhatAnyWayThereGaveIt(t *testing.T) {
	const first, both = "network a.test", "network a.test; network b.test"
	check(t, evidence.Automatic, func(code string) string {
		return inFile("node", "x.js")("const B = 'https://b.test'; let x = 'https://a.test';\n" + code)
	},
		"f(t)\nx = B\nfetch(x)", "network b.test",
		"if (t)\n  x = B\nfetch(x)", both,
		"for (;t;)\n  x = B\nfetch(x)", both,
		"switch (t) { case 1: f(); x = B; break; case 2: fetch(x) }", first,
		"switch (t) { case 1: f(); x = B; fetch(x); case 2: }", "network b.test",
		"[x] = [B]; fetch(x)", "network b.test",
		"if (t) [x] = [B]; fetch(x)", both,
		"({u: [x]} = {u: [B]}); fetch(x)", "network b.test",
		"({x} = o); fetch(x)", "network ?",
		"for (x of [B]) fetch(x)", "network b.test",
		"o[x] = [B]; o.p[x] = [B]; ({x: y} = {x: B}); fetch(x)", first,
		"{ const [x] = [B] }; function f({x} = {x: B}) {}; fetch(x)", first,
	)
}

func TestAnArgumentIsReadAsEachThingThatItMayBe(t *testing.T) {
	either := func(first, second, command string) string {
		return "o=" + first + "; [ -e /f ] && o=" + second + "\n" + command
	}
	for _, tc := range [][4]string{
		{"-c", "-x", `sh $o "rm /b"`, "exec rm; delete /b; read ./rm /b; ? target-not-read x.sh:2"},
		{"-o", "-H", "curl $o /tmp/x https://a.test", "network a.test; exec curl; write /tmp/x"},
		{"-i", "-n", "sed $o s/a/b/ /etc/f", "exec sed; write /etc/f; read /etc/f"},
		{"push", "status", "git $o https://a.test/r", "network a.test; exec git"},
		{"-e", "--version", `node $o 'fetch("https://a.test")'`, "network a.test"},
		{"-delete", "-print", "find /a $o", "exec find; delete /a/…; read /a/…"},
		{"https://a.test", "/a", "xdg-open $o", "network a.test; exec xdg-open"},
		{"-o", "-H", "curl $o /1 $o /2 $o /3 $o /4 $o /5 $o /6 https://a.test", "network a.test; exec curl; write /1; write /2; write /3; write /4; write /5; write /6"},
	} {
		check(t, evidence.Automatic, inShell, either(tc[0], tc[1], tc[2]), tc[3], either(tc[1], tc[0], tc[2]), tc[3])
	}
	check(t, evidence.Automatic, inPython,
		"import subprocess\nfor argv in [['a', '1'], ['b', '-l'], ['c'], ['sh', '-c', 'rm /b'], ['e', '2'], ['f', '3', '4']]: subprocess.run([] + argv)",
		"exec a; exec b; exec c; exec e; exec f; exec rm; delete /b",
	)
}
