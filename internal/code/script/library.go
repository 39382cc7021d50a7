package script

import (
	"strings"
	"sync"
)

// shape says where a function finds its target among its arguments.
type shape int

const (
	firstArgument  shape = iota
	secondArgument       // request(method, url)
	programAndList       // spawn(program, [arguments], options)
	listOrString         // run([program, arguments…]) or run("command", shell=True)
	allArguments         // exec(program, argument, …)
	listAfterFirst       // execv(path, [name, arguments…])
	forking              // fork(file, [arguments])
	opening              // open(path, mode)
	copying              // reads its first argument and writes its second
	moving               // deletes its first argument and writes its second
	options              // request({hostname}) or request(url)
	socket               // connect(port, host) or connect({host})
	pair                 // connect((host, port))
	lastArgument         // Function(parameter, …, body)
	temporary            // makes a file in the temporary folder
	scratch              // makes a file in the temporary folder, and removes it
	logSetting           // basicConfig(filename=…), which without it writes no file
	downloading          // urlretrieve(url, file)
	unpacking            // unpack_archive(file, folder)
	envFile              // config({path}) or load_dotenv(path), which without one reads .env
	internal             // process.binding(name)
	withoutTarget        // the target is not among the arguments
)

// effect is what calling a library's function does.
type effect struct {
	op    Op
	shape shape
	// result names what the call returns, if that has effects of its own.
	result library
	// listing is set for a read that lists a folder.
	listing bool
}

// effects maps the names of functions to their effects. Both languages share it, as their names do not clash.
var effects = sync.OnceValue(func() map[library]effect {
	table := make(map[library]effect, 512)
	add := func(e effect, owners, names string) {
		for owner := range strings.FieldsSeq(owners) {
			for name := range strings.FieldsSeq(names) {
				table[library(strings.Trim(owner+"."+name, "."))] = e
			}
		}
	}
	const verbs = "get post put patch delete head options"

	// JavaScript. Names lose their "Sync", and modules their "promises" and "default".
	add(effect{op: Shell}, "child_process", "exec")
	add(effect{op: Shell}, "execa shelljs", "execaCommand command exec")
	add(effect{op: Shell}, "Bun zx execa", "$")
	add(effect{op: Spawn, shape: programAndList}, "child_process", "spawn execFile")
	add(effect{op: Spawn, shape: programAndList}, "cross-spawn execa", ". spawn sync execa")
	add(effect{op: Spawn, shape: programAndList}, "Deno", "Command")
	add(effect{op: Spawn, shape: listOrString}, "Bun Deno $.process", "spawn run")
	add(effect{op: Spawn, shape: forking}, "child_process", "fork")
	add(effect{op: ReadFile}, "fs", "readFile createReadStream readlink readJson readJSON")
	add(effect{op: ReadFile, listing: true}, "fs", "readdir opendir watch watchFile glob")
	add(effect{op: ReadFile}, "Deno $.fs", "readFile readTextFile readDir read list")
	add(effect{op: ReadFile}, "Bun", "file")
	add(effect{op: WriteFile}, "fs", "writeFile appendFile createWriteStream mkdir chmod chown truncate utimes outputFile writeJson writeJSON ensureDir")
	add(effect{op: WriteFile, shape: temporary}, "fs", "mkdtemp")
	add(effect{op: WriteFile}, "Bun Deno $.fs", "write writeFile writeTextFile mkdir create append")
	add(effect{op: WriteFile, shape: secondArgument}, "fs Deno os", "symlink link")
	add(effect{op: DeleteFile}, "fs Deno $.fs os", "rm rmdir unlink remove delete removedirs")
	add(effect{op: ReadFile, shape: opening}, "fs Deno", "open")
	add(effect{op: WriteFile, shape: copying}, "fs Deno", "copyFile cp copy")
	add(effect{op: WriteFile, shape: moving}, "fs Deno os", "rename move replace renames")
	add(effect{op: WriteFile}, "sqlite", ". Database DatabaseSync")
	add(effect{op: Fetch}, ". node-fetch undici $.http", "fetch")
	add(effect{op: Fetch}, ".", "WebSocket EventSource navigator.sendBeacon node-fetch ws ws.WebSocket undici.request http2.connect")
	add(effect{op: Fetch, shape: options}, "http https", "request get")
	add(effect{op: Fetch, shape: options}, "axios got ky", ". request "+verbs)
	add(effect{op: Fetch, shape: options, result: "client"}, "axios got ky", "create extend")
	add(effect{op: Fetch, shape: secondArgument}, "XMLHttpRequest()", "open")
	add(effect{result: "XMLHttpRequest()"}, ".", "XMLHttpRequest")
	add(effect{op: Connect, shape: socket}, "net tls net.Socket() Bun Deno", "connect createConnection connectTls")
	add(effect{result: "net.Socket()"}, "net", "Socket")
	add(effect{op: Connect}, "dns", "lookup resolve resolve4 resolve6 resolveTxt resolveMx resolveCname")
	add(effect{op: Connect, shape: withoutTarget}, "dgram", "createSocket")
	add(effect{op: ReadEnv}, "process.env $.env os.environ", "get")
	add(effect{op: Evaluate}, ". vm", "eval runInThisContext runInNewContext runInContext compileFunction Script")
	add(effect{op: Evaluate, shape: lastArgument}, ".", "Function")
	add(effect{op: Import}, ".", "require import process.getBuiltinModule")
	add(effect{op: Load}, ". worker_threads", "Worker")
	add(effect{op: Load, shape: secondArgument}, "process", "dlopen")
	add(effect{op: ReadFile, shape: envFile}, "dotenv", "config configDotenv")
	add(effect{op: ReadFile, shape: envFile}, "process", "loadEnvFile")
	add(effect{op: Spawn, shape: internal}, "process", "binding _linkedBinding")
	add(effect{result: "require"}, "module", "createRequire")

	// Python.
	add(effect{op: Spawn, shape: listOrString}, "subprocess", "run call check_call check_output Popen")
	add(effect{op: Spawn, shape: listOrString}, "pty", "spawn")
	add(effect{op: Shell}, "os subprocess asyncio", "system popen getoutput getstatusoutput create_subprocess_shell")
	add(effect{op: Spawn, shape: allArguments}, "asyncio", "create_subprocess_exec")
	add(effect{op: Spawn, shape: listAfterFirst}, "os", "execv execve execvp execvpe execl execlp posix_spawn posix_spawnp")
	add(effect{op: Spawn, shape: withoutTarget}, "os webbrowser", "spawnv spawnvp spawnl spawnlp startfile")
	add(effect{op: Spawn, shape: withoutTarget}, "webbrowser", "open open_new open_new_tab")
	add(effect{op: ReadFile, shape: opening}, ". io os codecs gzip tarfile", "open")
	add(effect{op: ReadFile, shape: opening}, "zipfile", "ZipFile")
	add(effect{op: ReadFile, listing: true}, "os glob", "listdir scandir walk glob iglob")
	add(effect{op: WriteFile}, "os sqlite3", "mkdir makedirs chmod chown truncate utime connect")
	add(effect{op: WriteFile, shape: temporary}, "tempfile", "mkstemp mkdtemp")
	add(effect{op: WriteFile, shape: scratch}, "tempfile", "TemporaryFile NamedTemporaryFile TemporaryDirectory")
	add(effect{op: WriteFile, shape: logSetting}, "logging", "basicConfig")
	add(effect{op: WriteFile}, "logging logging.handlers", "FileHandler RotatingFileHandler TimedRotatingFileHandler WatchedFileHandler")
	add(effect{op: ReadFile, shape: envFile}, "dotenv", "load_dotenv dotenv_values")
	add(effect{op: WriteFile, shape: unpacking}, "shutil", "unpack_archive")
	add(effect{op: WriteFile, shape: copying}, "shutil", "copy copy2 copyfile copytree")
	add(effect{op: WriteFile, shape: moving}, "shutil", "move")
	add(effect{op: DeleteFile}, "shutil", "rmtree")
	add(effect{op: Fetch}, "urllib.request", "urlopen")
	add(effect{op: Fetch, shape: downloading}, "urllib.request", "urlretrieve")
	add(effect{op: Fetch}, "requests httpx session", verbs+" ws_connect")
	add(effect{op: Fetch}, "websockets websocket", "connect create_connection")
	add(effect{op: Fetch, shape: secondArgument}, "requests httpx session urllib3 aiohttp", "request stream")
	add(effect{op: Fetch}, "opener", "open")
	add(effect{result: "opener"}, "urllib.request", "build_opener")
	add(effect{op: Fetch, shape: options, result: "session"}, "requests httpx aiohttp urllib3", "Session session Client AsyncClient ClientSession PoolManager")
	add(effect{op: Connect}, "http.client smtplib ftplib socket asyncio", "HTTPConnection HTTPSConnection SMTP SMTP_SSL FTP gethostbyname getaddrinfo open_connection")
	add(effect{op: Connect, shape: pair}, "socket socket()", "create_connection connect connect_ex")
	add(effect{result: "socket()"}, "socket", "socket")
	add(effect{op: ReadEnv}, "os", "getenv")
	add(effect{op: Evaluate}, ".", "exec")
	add(effect{op: Import}, ".", "__import__ importlib.import_module runpy.run_module")
	add(effect{op: Load}, "runpy ctypes", "run_path CDLL")
	add(effect{op: Load, shape: secondArgument}, "importlib.util importlib.machinery", "spec_from_file_location SourceFileLoader")
	add(effect{op: WriteFile}, "venv", "create")
	add(effect{op: SearchPath}, "sys.path site", "append addsitedir")
	add(effect{op: SearchPath, shape: secondArgument}, "sys.path", "insert")

	add(effect{op: Fetch, shape: options}, "client", ". request "+verbs)
	return table
})

// leadsToEffect holds the names from which a function with an effect can be reached.
var leadsToEffect = sync.OnceValue(func() map[library]bool {
	names := map[library]bool{"": true, "import.meta": true}
	for name := range effects() {
		for i := len(name); i > 0; i = strings.LastIndexByte(string(name[:i]), '.') {
			names[name[:i]] = true
		}
	}
	return names
})

func (l library) isKnown() bool { return leadsToEffect()[l] }

// member returns the name of a member, leaving out what does not change which function it is.
func (l library) member(name string) library {
	switch {
	case l == "process.env" || l == "os.environ":
	case name == "default" || name == "promises" || name == "posix" || name == "call" && l != "subprocess" && l != "$.mcp":
		return l
	case l == "globalThis" || l == "global" || l == "window" || l == "builtins" || l == "__builtins__" || l == "":
		return library(name)
	case name == "env" && (l == "Bun" || l == "Deno" || l == "import.meta"):
		return "process.env"
	case name == "require" && (l == "module" || l == "import.meta" || l == "process.mainModule"):
		return "require"
	case name != "DatabaseSync":
		name = strings.TrimSuffix(name, "Sync")
	}
	return l + "." + library(name)
}

// libraryNamed returns the library that a module's name stands for, or "".
func libraryNamed(name string, dialect Dialect) library {
	if dialect == Python {
		switch top, _, _ := strings.Cut(name, "."); top {
		case "os", "sys", "subprocess", "pathlib", "shutil", "tempfile", "glob", "io", "codecs", "gzip", "tarfile", "zipfile", "json", "yaml",
			"tomllib", "base64", "shlex", "argparse", "urllib", "urllib3", "http", "socket", "requests", "httpx", "aiohttp", "websockets",
			"websocket", "smtplib", "ftplib", "asyncio", "importlib", "runpy", "ctypes", "site", "pty", "sqlite3", "webbrowser", "builtins",
			"logging", "dotenv", "venv":
			return library(name)
		case "re", "time", "datetime", "uuid", "hashlib", "math", "random", "collections", "itertools", "functools", "typing", "textwrap", "dataclasses", "csv":
			// These have no effects. Knowing them spares folding their arguments for a file of the package that has their name.
			return library(name)
		}
		return ""
	}
	switch name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, "node:"), "/promises"), "/posix"); name {
	case "fs", "child_process", "path", "os", "url", "util", "process", "module", "http", "https", "http2", "net", "tls", "dns", "dgram",
		"vm", "worker_threads", "axios", "got", "ky", "undici", "ws", "node-fetch", "execa", "cross-spawn", "shelljs", "zx", "yaml", "sqlite", "dotenv":
		return library(name)
	case "fs-extra", "graceful-fs":
		return "fs"
	case "cross-fetch", "node-fetch-native":
		return "node-fetch"
	case "bun":
		return "Bun"
	case "bun:sqlite", "better-sqlite3":
		return "sqlite"
	}
	return ""
}

func isLibrary(name string) bool { return len(name) < 24 && libraryNamed(name, JavaScript) != "" }

func isJSSeed(word string) bool {
	switch word {
	case "import", "export", "module", "exports", "require", "__require", "createRequire", "fetch", "process", "eval", "Function", "Bun", "Deno", "$",
		"WebSocket", "EventSource", "XMLHttpRequest", "Worker", "navigator", "globalThis", "global", "window":
		return true
	}
	return false
}

// pathMethods are the methods of Python's paths that have effects.
var pathMethods = map[string]effect{
	"read_text": {op: ReadFile}, "read_bytes": {op: ReadFile}, "write_text": {op: WriteFile}, "write_bytes": {op: WriteFile},
	"mkdir": {op: WriteFile}, "touch": {op: WriteFile}, "symlink_to": {op: WriteFile}, "chmod": {op: WriteFile},
	"unlink": {op: DeleteFile}, "rmdir": {op: DeleteFile}, "open": {op: ReadFile, shape: opening}, "rename": {op: WriteFile, shape: moving},
	"replace": {op: WriteFile, shape: moving},
	"iterdir": {op: ReadFile, listing: true}, "rglob": {op: ReadFile, listing: true}, "glob": {op: ReadFile, listing: true},
}

func isPythonSeed(word string, isMember bool) bool {
	switch word {
	case "import":
		return true
	case "open":
		return true
	case "eval", "exec", "__import__", "__builtins__":
		return !isMember
	case "read_text", "read_bytes", "write_text", "write_bytes", "mkdir", "touch", "symlink_to", "chmod", "unlink", "rmdir", "rename", "replace", "iterdir", "rglob", "glob":
		return isMember
	}
	return false
}
