# With no argument, commits the folder "market". With NAME=FOLDER..., also leaves what Claude Code does when it installs those from it.
set -e
(cd market && git init -q -b main && git add -A && git commit -qm release)
[ $# -gt 0 ] || exit 0
plugins=$HOME/.claude/plugins from='{"source": "git", "url": "https://git.example.com/market.git"}'
git config --global "url.file://$PWD/market.insteadOf" https://git.example.com/market.git
git clone -q market "$plugins/marketplaces/market"
for plugin; do
	name=${plugin%=*} && copy=$plugins/cache/market/$name/1.0.0
	mkdir -p "$copy" && cp -R "market/${plugin#*=}/." "$copy" && rm -rf "$copy/.git"
	records="$records${records:+, }\"$name@market\": [{\"scope\": \"user\", \"installPath\": \"$copy\", \"version\": \"1.0.0\", \"gitCommitSha\": \"$(git -C market rev-parse HEAD)\"}]"
	enabled="$enabled${enabled:+, }\"$name@market\": true"
done
echo "{\"version\": 2, \"plugins\": {$records}}" >"$plugins/installed_plugins.json"
echo "{\"market\": {\"source\": $from, \"installLocation\": \"$plugins/marketplaces/market\"}}" >"$plugins/known_marketplaces.json"
[ -e "$HOME/.claude/settings.json" ] || echo "{\"enabledPlugins\": {$enabled}, \"extraKnownMarketplaces\": {\"market\": {\"source\": $from}}}" >"$HOME/.claude/settings.json"
