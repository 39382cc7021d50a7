package redact

import (
	"regexp"
	"strings"
	"sync"
)

const secretWord = `(?:secret|token|passw(?:or)?d|passphrase|pwd|credentials?|api[_-]?key|access[_-]?key|account[_-]?key|private[_-]?key|[_-]key|[_-]pass|[_-]pat|(?:store|key|ssh)pass|auth(?:orization)?|cookie|signature|session[_-]?id)`

// The parts of a command or a call, be it written for a shell, as a list, or inside a JSON string.
const (
	// A quote before a space and a shell operator ends a string, as in grep 'token:' | sed 's/a//'.
	quotedValue = `"(?:[^" \n]| [^"|&;>\n])[^"\n]{0,511}"|'(?:[^' \n]| [^'|&;>\n])[^'\n]{0,511}'`
	secretValue = `(` + quotedValue + `|[^\s"'&;,)}\\]+)`
	quote       = `(?:\\?["'])?`
	// nextWord leads from the end of one argument to the next.
	nextWord = `(?:` + quote + `,?(?:[ \t]|\\\n)+|\\?["'],)\[?\\?`
	// laterWord leads from a program's name to any of its arguments.
	laterWord = `(?:[^\n;|&]|\\\n)*?[\s"',\[]`
	// afterUser is the password in USER:PASSWORD, with quotes around either or both.
	userName  = `[\w.@$%{}+\\-]*`
	afterUser = `(?:"` + userName + `:([^"\n]+?)\\?"|'` + userName + `:([^'\n]+)'|` + quote + userName + quote + `:\\?(` + quotedValue + `|[^\s"'&;]+))`
	// cookies is a list of them, from the first value that is no variable.
	cookies = `(?:\\?["'](?:[\w.-]+=\$[\w{}]+; *)*[\w.-]+=([^\n"'\\]+)|[\w.-]+=([^\s"'&]+))`
	// readsSecret is a command that takes a secret on its standard input.
	readsSecret = `(?:--(?:password|passphrase|token|secret)[-=\w]*(?:stdin|fd)\b|--with-token\b|-pass(?:in|wd|word)? stdin|\bsudo (?:-\w+ )*-\w*S\b|\b(?:ch)?passwd\b|\blogin\b|\bkinit\b|\bsecret (?:set|put|create)\b|\bsecret-tool store\b)`
	urlScheme   = `\b(?:https?|wss?|redis|rediss|amqps?|nats|mqtts?|socks5h?)://`
)

// place matches a value by what stands around it. The last group that took part is the value.
// It is slow to compile and to run, so it is tried only on a text that has one of its hints.
type place struct {
	hints   []string
	named   bool
	pattern func() *regexp.Regexp
}

func (p place) mayMatch(lower string) bool {
	return mentionsAny(lower, p.hints...) && (!p.named || namesSecret(lower))
}

func where(pattern string, hints ...string) place {
	return place{hints: hints, pattern: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

// whereNamed is a place whose pattern holds secretWord.
func whereNamed(pattern string, hints ...string) place {
	p := where(`(?i)`+pattern, hints...)
	p.named = true
	return p
}

// afterFlag is the value of a short flag, in the programs that mean a secret by it. A program's name may go on, as mysqldump does.
func afterFlag(flag string, programs ...string) place {
	return where(`\b(?:`+strings.Join(programs, "|")+`)[\w.-]*`+laterWord+flag+secretValue, programs...)
}

// orJoined follows a flag whose value may be the next word, or the rest of its own.
const orJoined = `(?:` + nextWord + `|=|\\?)`

var secretPlaces = []place{
	where(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)(?:-----END|\z)`, "private key"),

	// In an address.
	where(`(?i)://([^/\s:@"']+):(?:x-oauth-basic|x|api_token)?@`, "@"),
	where(`://[^/\s:@"']*:([^/\s@"']+(?:@[^/\s@"'?#]+)*)@`, "@"),
	where(`(?i)`+urlScheme+`([^/\s:@"'?#]+)@`, "@"),
	where(`\w:([^\s"':]+)@(?:(?:tcp[46]?|udp|unix|cloudsql)?\(|/\w|[\w-]+(?:\.[\w-]+)+:\d{2,5}\b|localhost\b)`, "@"),
	where(`(?i)(?:\bjdbc:oracle:\w+:|\b(?:sqlplus|sqlldr|expdp|impdp|rman)\b`+laterWord+`(?:userid=)?)[\w$#]+/\\?("[^"\n]+"|[^\s@"']+)`, "jdbc:oracle", "sqlplus", "sqlldr", "pdp", "rman"),
	where(`(?i)[?&](?:key|sig|code)=([^\s"'&]+)`, "key=", "sig=", "code="),
	where(`(?:hooks\.slack\.com/\w+/|/api/webhooks/|api\.telegram\.org/bot)([\w/:-]+)`, "hooks", "telegram"),

	// In a command.
	where(`\bsshpass`+nextWord+`(?:["']?-\w`+nextWord+`)*?["']?-p`+orJoined+secretValue, "sshpass"),
	afterFlag(`-p\\?`, "mysql", "mariadb", "7z", "rar ", "unrar"),
	afterFlag(`-p(?:`+nextWord+`|=)`, "login", "twine", "mongosh", "mongodump", "mongorestore", "mongoexport", "mongoimport", "mongo ", "cqlsh", "cypher-shell", "unlock-keychain", "create-keychain"),
	afterFlag(`-a`+nextWord, "redis-cli", "redis-benchmark", "valkey-cli", "keydb-cli"),
	afterFlag(`-P`+orJoined, "sqlcmd", "bcp", "osql", "mosquitto_", "ipmitool", "zip", "unzip"), //nolint:misspell // the program's name
	afterFlag(`-w`+nextWord, "ldap", "add-generic-password", "add-internet-password"),
	afterFlag(`(?:-[kK]`+nextWord+`|pass:)`, "openssl"),
	afterFlag(`(?:-b|--body)`+orJoined, "gh secret set"),
	afterFlag(`(?:-U|--user=?) ?["']?[\w\\/.@-]+%`, "smbclient", "rpcclient"),
	afterFlag(`-u ["']?[\w.@-]+,`, "lftp"),
	where(`\bhtpasswd +-\w*b\w* [^\n;|&>]* `+secretValue+` *(?:$|[\n;|&>])`, "htpasswd"),
	where(`\b(?:vault login|ConvertTo-SecureString(?: -String)?|redis-cli\b[^\n;|&]*? (?i:auth)) +([^\s"';|&-][^\s;|&]*|`+quotedValue+`)`, "vault login", "convertto-securestring", "redis-cli"),
	where(`(?m)(?:^\s*["']?(?:-u|--user)|[\s"']--proxy-user|\b(?:curl|https?|xh)\b`+laterWord+`(?:-[a-zA-Z]{0,5}[uU]|--user|-a))`+orJoined+afterUser, "-u", "curl", " -a "),
	where(`(?:\s-b |\bcurl\b`+laterWord+`-[a-zA-Z]{0,5}b`+orJoined+`)`+cookies, "-b ", "curl"),
	where(`\b(?:echo|printf|Write-Output)(?: +-\w+| +\\?["']?%s(?:\\+n)?\\?["']?)* +\\?(`+quotedValue+`|[^\s"'|]+) *(?:\\\n\s*)?\|[^\n;|&]*?`+readsSecret, "|"),
	where(readsSecret+`[^\n;|&]*?<<< *\\?`+secretValue, "<<<"),
	whereNamed(`(?:\bconfig(?:ure)? set \S*`+secretWord+`["']? +|\bmachine \S+ login \S+ password +|\b(?:setx|setenv|(?-i:ENV)) \w*`+secretWord+` +)`+secretValue, " set ", "machine ", "setx ", "env "),

	// In code.
	where(`\b(?:btoa|b64encode)\(b?\\?["'][\w.@-]+:([^\s"'\\/]+)\\?["']`, "btoa(", "b64encode("),
	where(`(?i)(?:auth\w*["']?(?:\s*[:=]\s*[(\[]|\()|(?:credentials?|\.login|\.authenticate)\(|\bauth\w*\s*=\s*[\w.]+\()\s*(?:\w+\s*=\s*)?(?:\\?(?:"[^"\n]*"|'[^'\n]*')|[\w.]+)\s*,\s*[bru]?\\?(`+quotedValue+`)`, "auth", "credential", ".login("),
	whereNamed(`(?:\b(?:get|set|put)\w*|header|append)\(\s*\\?["'][\w-]*`+secretWord+`\\?["']\s*,\s*\\?(`+quotedValue+`)`, "("),
	whereNamed(secretWord+`\\?["']?(?:\]\s*=|[\])]?\s*(?:\|\||\?\?)=?|[\])]\s*or)\s*\\?(`+quotedValue+`)`, "] =", "]=", "||", "??", " or "),
	where(`(?:\b(?i:identified (?:with \w+ )?by|with (?:encrypted )?password)|\bPASSWORD) +('[^'\n]+')`, "identified ", "password '"),
	whereNamed(`<[\w-]*`+secretWord+`>([^\s<]+)</`, "</"),
	where(`(?i)(?:\bbearer|\bauthorization\W{1,6}(?:token|basic))\s+([\w.~+/=-]{8,})`, "bearer", "authorization"),
	where(`\b[Bb]asic ([A-Za-z0-9+/]{2,}[A-Z0-9][A-Za-z0-9+/]{5,}=*)`, "basic "),
	whereNamed(secretWord+`:[ \t]*\w[\w.|\[\] ]{0,40} =[ \t]*(`+quotedValue+`)`, " ="),

	// After a name that says what it is.
	whereNamed(secretWord+`\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*(?:\[[ \t]*)?\\?(-?(?:`+quotedValue+`)|[^\s"'&;,)}\\]+)`, ":", "="),
	where(`(?i)(?:^|[\s{(,.])`+quote+`(?:pass|pw)`+quote+`[ \t]*(?::|=>?)[ \t]*\\?(`+quotedValue+`)`, "pass", "pw"),
	whereNamed(`\$\{\w*`+secretWord+`-([^\s}]+)\}`, "${"),
	whereNamed(`(?:^|[\s"'])--?(?:[\w-]*`+secretWord+`|pass)`+nextWord+secretValue, "-"),
}

func namesSecret(lower string) bool {
	return mentionsAny(lower, "secret", "token", "pass", "pwd", "credential", "key", "_pat", "-pat", "auth", "cookie", "signature", "session")
}
