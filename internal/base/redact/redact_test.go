package redact

import (
	"reflect"
	"strings"
	"testing"
)

func TestMaskHidesSecrets(t *testing.T) {
	const secret = "s3cr3tvalue"
	for _, text := range []string{
		"API_KEY=%s run", `{"password": "%s"}`, "curl -H 'Authorization: Bearer %s'", "https://user:%s@example.com/",
		"srv --token %s", "srv --api-key=%s", "https://example.com/?key=%s&a=1", "curl -u me:%s x", "ghp_0123456789%s", "sk-proj-%s",
		"-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----", "${TOKEN:-%s}", "a1B2c3D4e5F6g7H8%s", `\"token\": \"%s\"`,
		`["--password", "%s"]`, `["--token","%s"]`, `token: str = "%s"`, `"secret": ["%s"]`,
		"https://u:a@%s@example.com/", "sshpass -p %s ssh", "mysql -uroot -p%s db", "docker login -u a -p '%s'", "curl --proxy-user a:%s", "curl -b id=%s",
		"npm config set //example.com/:_authToken %s", "machine a.test login u password %s", "<password>%s</password>", "https://%s:x-oauth-basic@example.com/a.git",
		"https://%s@example.com/a.git", "git+https://%s:@example.com/a", "redis://%s@cache.test", "me:%s@tcp(db.test:3306)/a", "me:%s@unix(/tmp/s)/a", "me:%s@/a", "--proxy me:%s@p.test:8080",
		"jdbc:oracle:thin:me/%s@//db.test:1521/a", `jdbc:oracle:thin:me/"%s"@db`, "sqlplus -s me/%s@db", "jdbc:sqlserver://db.test;password=%s;a=1",
		"redis-cli -a %s ping", "redis-cli -h a.test -a '%s'", `["redis-cli", "-a", "%s"]`, `spawn("redis-cli", ["-a", "%s"])`, "redis-cli --pass %s", "redis-cli AUTH %s",
		"mongosh -u me -p %s", "sqlcmd -U me -P %s", "ldapsearch -D me -w %s", "unzip -P %s a.zip", "7z x -p%s a.7z", "openssl rsa -passin pass:%s", "keytool -storepass %s",
		"smbclient -U me%%s //a.test/b", "htpasswd -b f me %s", "vault login %s", "gh secret set A --body %s", "ipmitool -P %s", "http -a me:%s a.test", "ENV API_TOKEN %s",
		"echo %s | docker login --password-stdin", `echo -n "a %s" | docker login -u me --password-stdin a.test`, `printf '%s' | gh auth login --with-token`,
		"echo %s | sudo -S true", "echo me:%s | chpasswd", "docker login --password-stdin <<< '%s'", `"echo \"%s\" | docker login --password-stdin"`,
		`curl -u "me:%s"`, `curl -u 'me:a %s'`, `curl -u me:"a %s"`, `curl -u 'me':'%s'`, `curl -u ":%s"`, `curl -u "$USER:%s"`, "curl -sSu me:%s", "curl -ume:%s", `"curl -u \"me:%s\" a"`,
		`["curl", "-u", "me:%s"]`, `"curl" "--user" "me:%s"`, "curl \\\n  -u me:%s", `sshpass -p "a %s" ssh`, `sshpass -p'%s'`, `"sshpass -p \"%s\" ssh"`, `["sshpass","-p","%s"]`, "sshpass -v -p %s",
		`get(u, auth=("me", "%s"))`, `s.auth = (user, '%s')`, `HTTPBasicAuth("me", "%s")`, `smtp.login("me", "%s")`, `"auth": ["me", "%s"]`, `r.SetBasicAuth("me", "%s")`,
		`os.environ["API_KEY"] = "%s"`, `os.getenv("TOKEN", "%s")`, `process.env.TOKEN ?? "%s"`, `r.setHeader("X-Api-Key", "%s")`, `token := "%s"`, `'password' => '%s'`,
		`btoa("me:%s")`, `b64encode(b"me:%s")`, "lftp -u me,%s a.test", "AccountName=a;AccountKey=%s", "twine upload -u me -p %s",
		"CREATE USER a IDENTIFIED BY '%s'", `ConvertTo-SecureString "%s" -AsPlainText`, "${API_KEY:=%s}", "Authorization: Basic %s", "Basic dXNl%s=", "${API_KEY-%s}", `${API_KEY:-"%s"}`,
		`{auth:{user:"me",pass:"%s"}}`, `{"pass": "%s"}`, `connect(pw='%s')`, "[\"redis-cli\",\n  \"-a\",\n  \"%s\"]", "[\"srv\", \"--token\",\r\n \"%s\"]",
		`"curl -b \"session=%s\" a"`, `curl -sb 'a=1; b=%s'`, `curl -b "a=$A; b=%s"`, `["curl", "-b", "id=%s"]`,
	} {
		if got := Mask(strings.Replace(text, "%s", secret, 1)); strings.Contains(got, secret) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestMaskKeepsWhatAReviewerNeeds(t *testing.T) {
	for _, text := range []string{
		`grep '^session_id:' | sed 's/session_id: *//'`, `grep "token=" && echo "found"`, "session_id: The session ID", "token: An access token",
		`node "${CLAUDE_PLUGIN_ROOT}/hooks/session-start.mjs"`, "Authorization: Bearer ${GITHUB_TOKEN}", "token = process.env.TOKEN",
		"b641e5fbd17ec2bf8a8f1256dc3acbd7f97b0ce4", "npm_config_registry_for_the_whole_company", "task-runner-for-everything", "sk-plugin-generator-v2",
		"mysql -P3306 -p database", "docker login a.test; mkdir -p out", "sshpass -p $PASS ssh", "git checkout -b topic", "npm config set registry https://a.test", "set the password first",
		"${KEY:-}", `[ -z "${API_KEY:-}" ]`, "${TOKEN:?set it}", "${TOKEN:+yes}", "${TOKEN:-$OTHER_TOKEN}", `${TOKEN:-""}`, "TOKEN=${GH_TOKEN:-}", "${TOKEN:=}",
		"ssh://git@example.com/a", "git@example.com:a/b", "https://example.com/@scope/a", "https://${TOKEN}@example.com", "npm:name@1.2.3", "image:1@sha256:ab", "mailto:me@example.com",
		`echo "$TOKEN" | docker login --password-stdin`, "echo done | tee log", "redis-cli -p 6379 ping", "sshpass -e ssh -p 22 a.test", `curl -u "$USER:$TOKEN"`, `auth=(user, password)`,
		"date -u +%H:%M", "## Basic Patterns", `"a password" or "a key"`, "gzip -c a", `os.getenv("TOKEN", "")`, "docker run -u 1000:1000 a",
		"curl -b jar.txt a.test", `curl -b "id=$ID"`, `bypass: "always"`, "pass: true", "redis-cli ping\nls -a docs",
	} {
		if got := Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPlainSpellsOutWhatCannotBeSeen(t *testing.T) {
	if got, want := Plain("é\x1b[0m\n\u202e\U000e0041\u009b"), `é\x1b[0m\n\u{202e}\u{e0041}\x9b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMaskedNamesStayApart(t *testing.T) {
	const a, b = "ghp_0123456789secretA", "ghp_0123456789secretB"
	seen := map[string]string{}
	for _, name := range []string{a, b, a + ".md", "old_" + a, "d/" + a + "/" + b, "d/" + b + "/" + a, MaskName(a), MaskName(MaskName(a)), Masked, "eyJ-eyJ-" + a} {
		masked := MaskName(name)
		if other, taken := seen[masked]; taken || strings.Contains(masked, "secret") {
			t.Errorf("%q became %q, as did %q", name, masked, other)
		}
		seen[masked] = name
	}
}

func TestNamesMasksACopy(t *testing.T) {
	type inner struct{ Path string }
	type report struct {
		inner
		Files []*inner
		Any   any
		ByKey map[string][]string
		None  *inner
	}
	build := func(name string) *report {
		return &report{inner{name}, []*inner{{"plain"}, {name}}, inner{name}, map[string][]string{name: {name}}, nil}
	}
	const token = "ghp_0123456789secretA"
	original := build(token)
	if got := Names(original); !reflect.DeepEqual(got, build(MaskName(token))) || !reflect.DeepEqual(original, build(token)) {
		t.Errorf("%+v became %+v", original, got)
	}
}
