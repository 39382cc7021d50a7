package code

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/value"
)

func addNetworkClients(t programTable) {
	t.add("curl", runCurl)
	t.add("wget", runWget)
	t.add("git", runGit)
	t.add("gh", runGitHub)
	t.add("http https xh", func(c invocation) value.Value {
		operands := parseOptions(c.args, "-a --auth -o --output --session").operands
		if oneOf(nth(operands, 0).Text(), "GET POST PUT PATCH DELETE HEAD") {
			operands = operands[1:]
		}
		c.fetches(nth(operands, 0), true)
		return fromNetwork
	})
	t.add("nc ncat netcat telnet ping ping6 dig nslookup host traceroute ftp whois", func(c invocation) value.Value {
		given := parseOptions(c.args, "-w -p -s -c -e -i -q -t -W -x")
		for _, command := range given.values("-e") {
			c.run([]value.Value{command}, fromNetwork)
		}
		for _, operand := range given.operands {
			if !given.has("-l -U") && !strings.ContainsAny(operand.Prefix(), "+@") && !oneOf(operand.Text(), "A AAAA MX TXT NS CNAME SOA") {
				c.connects(operand)
				break
			}
		}
		return fromNetwork
	})
	t.add("ssh sftp mosh", func(c invocation) value.Value {
		given := leadingOptions(c.args, "-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W")
		c.readsEach(given.values("-i -F"))
		for _, jump := range given.values("-J") {
			c.connects(jump)
		}
		if len(given.operands) > 0 {
			c.connects(given.operands[0])
		}
		return fromNetwork
	})
	t.add("scp rsync", runRemoteCopy)
	t.add("openssl", func(c invocation) value.Value {
		given := parseOptions(after(c.args, 1), "-connect -in -out -keyout -key")
		for _, address := range given.values("-connect") {
			c.connects(address)
		}
		c.readsEach(given.values("-in -key"))
		c.writesEach(given.values("-out -keyout"))
		return c.reshaped(c.input(given.values("-in")))
	})
	t.add("psql mysql redis-cli pg_dump", func(c invocation) value.Value {
		for _, host := range parseOptions(c.args, "-h --host").values("-h --host") {
			c.connects(host)
		}
		return fromProgram
	})
	t.add("yt-dlp youtube-dl aria2c lynx w3m", func(c invocation) value.Value {
		isAddress := func(arg value.Value) bool { return strings.Contains(arg.Prefix(), "://") }
		if addresses := slices.DeleteFunc(slices.Clone(c.args), func(arg value.Value) bool { return !isAddress(arg) }); len(addresses) > 0 {
			for _, address := range addresses {
				c.fetches(address, false)
			}
		} else if operands := parseOptions(c.args, "").operands; len(operands) > 0 {
			c.fetches(value.Derived(operands[len(operands)-1]), false)
		}
		c.readsCredentials(c.args)
		c.launches(false)
		return fromNetwork
	})
	t.add("open xdg-open", func(c invocation) value.Value {
		for _, operand := range parseOptions(c.args, "-a -b").operands {
			if strings.HasPrefix(operand.Prefix(), "http") {
				c.fetches(operand, false)
			}
		}
		c.launches(false)
		return nil
	})
	t.add("aws az gcloud gsutil kubectl", func(c invocation) value.Value {
		if given := parseOptions(c.args, ""); len(given.operands) > 0 && !given.has("--help") && !oneOf(given.word(0), "config configure version help") {
			c.can(Identity{Kind: evidence.Network, From: c.name + "'s settings"})
		}
		c.launches(false)
		return fromNetwork
	})
}

func (s *scene) readsEach(files []value.Value) {
	for _, file := range files {
		s.touches(evidence.Read, file)
	}
}

func (s *scene) writesEach(files []value.Value) {
	for _, file := range files {
		s.touches(evidence.Write, file)
	}
}

// usesProxy records the proxies that the package has set for a client.
func (s *scene) usesProxy() {
	for name := range strings.FieldsSeq("http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY") {
		if proxy := s.env.values[name]; proxy.Prefix() != "" {
			s.fetches(proxy, true)
		}
	}
}

func runCurl(c invocation) value.Value {
	const (
		data   = "-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header"
		reads  = "-T --upload-file -K --config --cacert -E --cert --key --netrc-file"
		writes = "-o --output -c --cookie-jar -D --dump-header --trace --stderr"
		others = ` --url -x --proxy -X --request -u --user -A --user-agent -e --referer -b --cookie -m --max-time --connect-timeout -w --write-out
			--data-raw --form-string --retry --retry-delay --retry-max-time --max-redirs --max-filesize --resolve --connect-to -r --range -C --continue-at
			--limit-rate --proto --proto-redir --noproxy --unix-socket --oauth2-bearer --aws-sigv4 --output-dir --interface -U --proxy-user -z -y -Y --url-query`
	)
	given := parseOptions(c.args, data+" "+reads+" "+writes+others)
	for _, address := range append(given.values("--url -x --proxy"), given.operands...) {
		if strings.HasPrefix(address.Prefix(), "file://") {
			c.touches(evidence.Read, address.After(len("file://")))
		} else if !given.has("--unix-socket") {
			c.fetches(address, true)
		}
		if given.has("-O --remote-name") {
			c.touches(evidence.Write, baseName(address))
		}
	}
	c.usesProxy()
	for _, route := range given.values("--connect-to --resolve") {
		// The third field is where the connection really goes.
		if fields := route.OrOpaque()[0].Split(":"); len(fields) > 2 {
			c.connects(fields[2])
		}
	}
	for _, file := range given.values("-K --config") {
		c.fetches(c.contentOf(file), true)
	}
	for _, field := range given.values(data) {
		if name, _, isFile := strings.Cut(field.Prefix(), "@"); isFile && (name == "" || strings.HasSuffix(name, "=") && isIdentifier(strings.Trim(name, "[]="))) {
			c.touches(evidence.Read, editEnd(field.After(len(name)+1), func(text string) (string, bool) { return strings.Split(text, ";")[0], true }))
		}
	}
	if given.has("-n --netrc") {
		c.touches(evidence.Read, value.String("~/.netrc"))
	}
	c.readsEach(given.values(reads))
	c.writesEach(given.values(writes))
	return fromNetwork
}

func runWget(c invocation) value.Value {
	const reads, writes = "-i --input-file --post-file --body-file", "-O --output-document -o --output-file -a"
	given := parseOptions(c.args, reads+" "+writes+" -P --directory-prefix -T --timeout -t --tries -U --user-agent --header --post-data --body-data --method --user --password -e -w"+
		" --http-user --http-password --proxy-user --proxy-password --ftp-user --ftp-password")
	c.usesProxy()
	for _, address := range given.operands {
		if c.fetches(address, true); !given.has("-O --output-document --spider") {
			c.touches(evidence.Write, value.Join(append(given.values("-P --directory-prefix"), baseName(address)), value.Slash))
		}
	}
	for _, file := range given.values("-i --input-file") {
		c.fetches(c.contentOf(file), true)
	}
	c.readsEach(given.values(reads))
	c.writesEach(given.values(writes))
	return fromNetwork
}

// remoteHost returns the host of an operand in the form [user@]host:path.
func remoteHost(operand value.Value) (value.Value, bool) {
	text, holes := mark(operand.OrOpaque()[0])
	host, rest, isRemote := strings.Cut(text, ":")
	return holes.fill(host), isRemote && len(host) > 1 && !strings.Contains(host, "/") && !strings.HasPrefix(rest, "//")
}

func runRemoteCopy(c invocation) value.Value {
	operands := parseOptions(c.args, "-i -o -F -J -e --exclude --include --rsh --filter --exclude-from").operands
	for i, operand := range operands {
		switch host, isRemote := remoteHost(operand); {
		case isRemote:
			c.connects(host)
		case strings.Contains(operand.Prefix(), "://"):
			c.fetches(operand, false)
		case i == len(operands)-1:
			c.touches(evidence.Write, operand)
		case operand.Text() == "" || strings.Trim(operand.Text(), "0123456789") != "":
			c.touches(evidence.Read, operand)
		}
	}
	return nil
}

func runGit(c invocation) value.Value {
	global := leadingOptions(c.args, "-C -c --git-dir --work-tree")
	for _, folder := range global.values("-C") {
		c.dir = c.absolute(folder)
	}
	for _, setting := range global.values("-c") {
		if name, rest, _ := strings.Cut(setting.Prefix(), "="); strings.HasPrefix(rest, "!") {
			c.inline(setting.After(len(name)+2), languageShell, nil)
		} else if oneOf(strings.ToLower(name), "core.sshcommand core.fsmonitor") && !oneOf(rest, "true false") {
			c.inline(setting.After(len(name)+1), languageShell, nil)
		} else {
			invocation{scene: c.scene, name: c.name, args: []value.Value{setting}}.launches(false)
		}
	}
	given := parseOptions(after(global.operands, 1), "-b --branch --depth -o --origin --filter -c --config -m --reference")
	changes := func() { c.touchesUnder(evidence.Write, c.dir) }
	c.args = global.operands
	c.gitRunsFiles()
	c.readsCredentials(c.args)
	switch verb := global.word(0); {
	case verb == "clone" && len(given.operands) > 0:
		c.gitRemote(given.operands[0], true)
		if len(given.operands) > 1 {
			c.dir = c.absolute(given.operands[1])
		}
		changes()
	case oneOf(verb, "fetch push ls-remote pull"), verb == "submodule" && oneOf(given.word(0), "update add"):
		if c.gitRemote(nth(given.operands, 0), false); oneOf(verb, "pull submodule") {
			changes()
		}
	case verb == "config" && given.has("--global") && (len(given.operands) > 1 || given.has("--unset")):
		c.touches(evidence.Write, value.String("~/.gitconfig"))
	case oneOf(verb, "add am cherry-pick checkout commit init merge mv rebase reset restore revert switch"):
		changes()
	case verb == "rev-parse" && given.has("--show-toplevel") && value.Key(c.dir) == value.Key(inProject):
		return inProject
	case verb == "rev-parse" && given.has("--show-toplevel") && c.dir.Holds(1<<value.Root):
		return value.Either(value.InSnapshot(c.root), fromProgram)
	case verb == "rev-parse" && given.has("--show-toplevel") && c.dir.Holds(value.Holes):
		return value.Derived(c.dir)
	}
	return fromProgram
}

// gitRunsFiles records the ways in which a verb of git, with what follows it, runs or replaces the package's code.
func (c invocation) gitRunsFiles() {
	verb, given := nth(c.args, 0).Text(), parseOptions(after(c.args, 1), "-x --exec --extcmd")
	switch {
	case verb == "submodule" && given.word(0) == "foreach":
		c.inline(joined(listOf(given.operands[1:])), languageShell, nil)
	case verb == "bisect" && given.word(0) == "run":
		c.run(given.operands[1:], c.stdin)
	case oneOf(verb, "rebase difftool"):
		for _, line := range given.values("-x --exec --extcmd") {
			c.inline(line, languageShell, nil)
		}
	case oneOf(verb, "config clone init") && !c.project && slices.ContainsFunc(c.args, func(arg value.Value) bool { return arg.Holds(1 << value.Root) }):
		c.launches(false)
	case verb == "config" && len(given.operands) > 1:
		c.plantsCopies(given.operands[1])
	}
	for _, folder := range c.ownFolders() {
		if verb == "submodule" {
			c.readsIn(folder, ".gitmodules")
		}
		if !c.project && oneOf(verb, "pull checkout switch reset restore merge rebase lfs submodule apply am") && given.word(0) != "status" {
			c.launches(true)
		}
	}
}

func (c invocation) gitRemote(remote value.Value, isAddress bool) {
	host, isRemote := remoteHost(remote)
	switch {
	case isRemote:
		c.connects(host)
	case isAddress || strings.Contains(remote.Prefix(), "://"):
		c.fetches(remote, false)
	default:
		c.can(Identity{Kind: evidence.Network, From: "the repository's remotes"})
	}
}

func runGitHub(c invocation) value.Value {
	given := parseOptions(c.args, "--hostname --input --body-file -R --repo")
	switch {
	case len(given.operands) == 0 || given.has("--help") || oneOf(given.word(0), "version help config alias completion"):
		return fromProgram
	case given.word(0) == "auth" && given.word(1) == "token":
		c.touches(evidence.Read, value.String("~/.config/gh/hosts.yml"))
		return fromProgram
	case given.has("--hostname"):
		c.connects(nth(given.values("--hostname"), 0))
	default:
		c.connects(value.String("api.github.com"))
	}
	c.readsEach(given.values("--input --body-file"))
	return fromNetwork
}
