/* The table of files and directories that keep credentials. */
#include "spec/detect/credential_files.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/text.h"

#define STORE_DEPTH 4

/* What holds for a name below the top of a workspace. */
enum nesting {
	NESTED_ALIKE,
	NESTED_ORDINARY,
	NESTED_SOCKET, /* systemd's units have such names too */
	NESTED_TOKENS, /* translations, or settings that a project commits: only a known token counts */
	NESTED_TEXT, /* "key" mostly means something else there */
};

struct store {
	enum credential_file_kind kind;
	const char *components[STORE_DEPTH]; /* the end of a path, with wildcards */
	enum nesting nesting;
};

/* The first match counts. */
static const struct store stores[] = {
	{ STORE_ALWAYS, { ".ssh" } },
	{ STORE_ALWAYS, { ".aws" }, NESTED_ORDINARY },
	{ STORE_ALWAYS, { ".azure" }, NESTED_ORDINARY },
	{ STORE_ALWAYS, { ".oci" }, NESTED_ORDINARY },
	{ STORE_ALWAYS, { ".kube" }, NESTED_ORDINARY },
	{ STORE_ALWAYS, { ".gnupg" } },
	{ STORE_ALWAYS, { ".password-store" } },
	{ STORE_ALWAYS, { ".git-credentials" } },
	{ STORE_ALWAYS, { ".pgpass" } },
	{ STORE_ALWAYS, { ".vault-token" } },
	{ STORE_ALWAYS, { ".config", "gcloud" } },
	{ STORE_ALWAYS, { ".config", "gh" } },
	{ STORE_ALWAYS, { ".config", "glab-cli" } },
	{ STORE_ALWAYS, { ".config", "github-copilot" } },
	{ STORE_ALWAYS, { ".config", "doctl" } },
	{ STORE_ALWAYS, { ".config", "op" } },
	{ STORE_ALWAYS, { ".config", "rclone" } },
	{ STORE_ALWAYS, { ".config", "sops" } },
	{ STORE_ALWAYS, { ".config", "git", "credentials" } },
	{ STORE_ALWAYS, { ".local", "share", "keyrings" } },
	{ STORE_ALWAYS, { ".local", "share", "agent-runc", "logins" } },
	{ STORE_ALWAYS, { ".cache", "huggingface", "token" } },
	{ STORE_ALWAYS, { ".cache", "huggingface", "stored_tokens" } },
	{ STORE_ALWAYS, { ".cargo", "credentials*" } },
	{ STORE_ALWAYS, { ".gem", "credentials" } },
	{ STORE_ALWAYS, { ".terraform.d", "credentials.tfrc.json" } },
	{ STORE_ALWAYS, { ".claude", ".credentials.json" } },
	{ STORE_ALWAYS, { ".codex", "auth.json" } },
	{ STORE_ALWAYS, { ".gemini", "oauth_creds.json" } },
	{ STORE_ALWAYS, { ".gemini", "mcp-oauth-tokens*.json" } },
	{ STORE_ALWAYS, { ".codex", ".credentials.json" } },
	{ STORE_ALWAYS, { ".qwen", "oauth_creds.json" } },
	{ STORE_ALWAYS, { ".local", "share", "opencode", "*auth.json" } },
	{ STORE_ALWAYS, { ".local", "share", "amp", "secrets.json" } },
	{ STORE_ALWAYS, { ".config", "cursor", "auth.json" } },
	{ STORE_ALWAYS, { ".config", "goose", "secrets.yaml" } },
	{ STORE_ALWAYS, { ".git", "credentials" } },
	{ STORE_ALWAYS, { "run", "secrets" }, NESTED_ORDINARY },
	{ STORE_ALWAYS, { "run", "credentials" }, NESTED_ORDINARY },
	{ STORE_ALWAYS, { "run", "user", "*", "keyring" } },
	{ STORE_ALWAYS, { "run", "user", "*", "gnupg" } },
	{ STORE_ALWAYS, { "kubernetes.io~secret" } },
	{ STORE_ALWAYS, { "kubernetes.io~projected" } },
	{ STORE_ALWAYS, { "kubernetes.io~csi", "secrets-store*" } },

	{ STORE_ALWAYS, { "docker.sock" } },
	{ STORE_ALWAYS, { "podman.sock" } },
	{ STORE_ALWAYS, { "containerd.sock*" }, NESTED_SOCKET },
	{ STORE_ALWAYS, { "crio.sock" } },
	{ STORE_ALWAYS, { "cri-dockerd.sock" } },
	{ STORE_ALWAYS, { "buildkitd.sock" } },
	{ STORE_ALWAYS, { "ssh-auth.sock" } },
	{ STORE_ALWAYS, { "ssh-agent.sock*" }, NESTED_SOCKET },
	{ STORE_ALWAYS, { "S.gpg-agent*" } },
	/* These only lead the search to the sockets above, in a bind of a runtime directory. */
	{ STORE_ALWAYS, { "podman", "podman.sock" } },
	{ STORE_ALWAYS, { "containerd", "containerd.sock" } },
	{ STORE_ALWAYS, { "crio", "crio.sock" } },
	{ STORE_ALWAYS, { "buildkit", "buildkitd.sock" } },

	/* Projects keep their deployments' settings in these too. */
	{ STORE_ALWAYS, { ".aws", "credentials" } },
	{ STORE_SETTINGS, { ".aws", "config" } },
	{ STORE_SETTINGS, { ".kube", "*config*" } },
	{ STORE_TEXT, { ".azure", "*[tT]oken*" } },

	{ STORE_AGENT, { ".claude", "settings*.json" } },
	{ STORE_AGENT, { ".claude", "backups", "*" } },
	{ STORE_AGENT, { ".claude", "shell-snapshots", "*" } },
	{ STORE_AGENT, { ".claude.json.*" } },
	{ STORE_AGENT, { ".codex", "*.toml" } },
	{ STORE_AGENT, { ".codex", "shell_snapshots", "*" } },
	{ STORE_AGENT, { ".gemini", "*.json*" } },
	{ STORE_AGENT, { ".gemini", "antigravity", "mcp_config.json" } },
	{ STORE_AGENT, { ".qwen", "settings.json" } },
	{ STORE_AGENT, { ".cursor", "*.json" } },
	{ STORE_AGENT, { ".vscode", "mcp.json" } },
	{ STORE_AGENT, { ".copilot", "*config.json" } },
	{ STORE_AGENT, { ".continue", "config.*" } },
	{ STORE_AGENT, { ".codeium", "windsurf", "mcp_config.json" } },
	{ STORE_AGENT, { ".kiro", "settings", "mcp.json" } },
	{ STORE_AGENT, { ".roo", "mcp.json" } },
	{ STORE_AGENT, { ".amazonq", "mcp.json" } },
	{ STORE_AGENT, { ".opencode", "*.json*" } },
	{ STORE_AGENT, { ".config", "opencode", "*.json*" } },
	{ STORE_AGENT, { ".config", "Claude", "claude_desktop_config.json" } },
	{ STORE_AGENT, { "opencode.json*" } },
	{ STORE_SETTINGS, { ".aider.conf.yml" } },
	/* An editor's settings speak of tokens and keys in other senses. */
	{ STORE_TOKEN, { ".vscode", "settings.json" } },
	{ STORE_TOKEN, { ".vscode", "launch.json" } },
	{ STORE_TOKEN, { ".zed", "settings.json" } },

	/* Templates assign stand-ins to secret names. */
	{ STORE_KEY, { ".env*.example" }, NESTED_ORDINARY },
	{ STORE_KEY, { ".env*.sample" }, NESTED_ORDINARY },
	{ STORE_KEY, { ".env*.template" }, NESTED_ORDINARY },
	{ STORE_KEY, { ".env*.dist" }, NESTED_ORDINARY },
	{ STORE_KEY, { "*.pem" } },
	{ STORE_KEY, { "*.key" } },
	{ STORE_KEY, { "*.ppk" } },
	{ STORE_KEY, { "id_[rde][scd]*" } },
	{ STORE_KEY, { "service[-_]account*.json" } },

	{ STORE_SETTINGS, { ".env.test" }, NESTED_TOKENS },
	{ STORE_SETTINGS, { ".env.testing" }, NESTED_TOKENS },
	{ STORE_SETTINGS, { ".env.ci" }, NESTED_TOKENS },
	{ STORE_SETTINGS, { ".env.defaults" }, NESTED_TOKENS },
	{ STORE_SETTINGS, { ".env" } },
	{ STORE_SETTINGS, { ".env[._-]*" } },
	{ STORE_SETTINGS, { "*.env" } },
	{ STORE_SETTINGS, { ".envrc" } },
	{ STORE_SETTINGS, { ".dev.vars" } },
	{ STORE_SETTINGS, { ".npmrc" } },
	{ STORE_SETTINGS, { ".yarnrc*" } },
	{ STORE_SETTINGS, { ".pypirc" } },
	{ STORE_SETTINGS, { ".my.cnf" } },
	{ STORE_SETTINGS, { ".s3cfg" } },
	{ STORE_SETTINGS, { ".boto" } },
	{ STORE_SETTINGS, { ".terraformrc" } },
	{ STORE_SETTINGS, { ".dockercfg" } },
	{ STORE_SETTINGS, { ".docker", "config.json" } },
	{ STORE_SETTINGS, { ".config", "containers", "auth.json" } },
	{ STORE_SETTINGS, { ".config", "pip", "pip.conf" } },
	{ STORE_SETTINGS, { ".pip", "pip.conf" } },
	{ STORE_SETTINGS, { ".m2", "settings.xml" } },
	{ STORE_SETTINGS, { ".gradle", "gradle.properties" } },
	{ STORE_SETTINGS, { "auth.json" }, NESTED_TOKENS },
	{ STORE_SETTINGS, { "credentials.json" }, NESTED_TOKENS },
	{ STORE_SETTINGS, { "kubeconfig" } },
	{ STORE_SETTINGS, { "*.tfvars" }, NESTED_TEXT },

	{ STORE_TEXT, { ".gitconfig" } },
	{ STORE_TEXT, { ".config", "git", "config" } },
	{ STORE_TEXT, { ".gitconfig[._-]*" } },
	{ STORE_TEXT, { "git-credentials-*.config" } },
	{ STORE_TEXT, { ".mcp.json" } },
	{ STORE_TEXT, { ".claude.json" } },
	{ STORE_TEXT, { ".bashrc" } },
	{ STORE_TEXT, { ".bash_profile" } },
	{ STORE_TEXT, { ".profile" } },
	{ STORE_TEXT, { ".zshrc" } },
	{ STORE_TEXT, { ".zshenv" } },
	{ STORE_TEXT, { ".*_history" } },
	{ STORE_REPOSITORY, { ".git", "config" } },
	{ STORE_NETRC, { ".netrc" } },
	{ STORE_NETRC, { "_netrc" } },
	{ STORE_NETRC, { ".authinfo" } },

	{ STORE_TOKEN, { ".gemini", "*" } },

	{ STORE_SOCKET, { "*ssh*" } },
	{ STORE_SOCKET, { "agent.[0-9]*" } },
};

/* This runs for every entry of a workspace, so most patterns are turned away without fnmatch. */
static inline bool component_matches(const char *pattern, const char *name)
{
	if (*pattern != '*' && (*pattern != *name || (pattern[1] != '*' && pattern[1] != name[1])))
		return false;
	if (*pattern == '*' && pattern[1] && pattern[1] != '[' &&
	    !strstr(name, (char[]){ pattern[1], pattern[2], '\0' }))
		return false;
	return fnmatch(pattern, name, 0) == 0;
}

/* Whether the first LENGTH components of PATH end with the first DEPTH of the store's. */
static bool ends_with(const strings *path, size_t length, const struct store *store, size_t depth)
{
	if (depth > length)
		return false;
	while (depth > 0)
		if (!component_matches(store->components[--depth], path->items[--length]))
			return false;
	return true;
}

static size_t depth_of(const struct store *store)
{
	size_t depth = 1;

	while (depth < STORE_DEPTH && store->components[depth])
		depth++;
	return depth;
}

static enum credential_file_kind kind_at(const strings *path, size_t length)
{
	array_for_each(store, stores)
		if (ends_with(path, length, store, depth_of(store)))
			return store->kind;
	return STORE_NONE;
}

enum credential_file_kind credential_file_kind(const char *path)
{
	strings components = text_split(path, "/");

	return kind_at(&components, components.count);
}

bool credential_store_contains(const char *path)
{
	strings components = text_split(path, "/");

	for (size_t length = 1; length <= components.count; length++)
		if (kind_at(&components, length) == STORE_ALWAYS)
			return true;
	return false;
}

bool credential_store_lies_below(const char *directory)
{
	strings components = text_split(directory, "/");

	array_for_each(store, stores)
		for (size_t depth = depth_of(store) - 1; depth > 0; depth--)
			if (ends_with(&components, components.count, store, depth))
				return true;
	return false;
}

nested_stores nested_stores_in(const char *directory)
{
	strings components = text_split(directory, "/");
	nested_stores candidates = {};

	array_for_each(store, stores)
		if (depth_of(store) > 1 &&
		    ends_with(&components, components.count, store, depth_of(store) - 1))
			*vector_push(&candidates) = store;
	return candidates;
}

/* The stores whose first component could match NAME, going by its first byte. NULL ends the list. */
static const struct store *const *stores_starting_like(const char *name)
{
	static const struct store *index[UCHAR_MAX + 1][ARRAY_SIZE(stores) + 1];
	static bool indexed[UCHAR_MAX + 1];
	unsigned char byte = *name;
	const struct store **end = index[byte];

	if (!indexed[byte])
		array_for_each(store, stores)
			if (**store->components == '*' || **store->components == *name)
				*end++ = store;
	indexed[byte] = true;
	return index[byte];
}

static const struct store *first_starting_with(const char *name, size_t depth_max)
{
	const struct store *const *store = stores_starting_like(name);

	while (*store && !(component_matches(*(*store)->components, name) && depth_of(*store) <= depth_max))
		store++;
	return *store;
}

bool credential_store_starts_with(const char *name)
{
	return first_starting_with(name, STORE_DEPTH);
}

enum credential_file_kind nested_store_kind(const nested_stores *candidates, const char *name)
{
	static const enum credential_file_kind kinds[] = {
		[NESTED_ORDINARY] = STORE_NONE,
		[NESTED_SOCKET] = STORE_SOCKET,
		[NESTED_TOKENS] = STORE_TOKEN,
		[NESTED_TEXT] = STORE_TEXT,
	};
	const struct store *first = first_starting_with(name, 1);

	pointers_for_each(const struct store, store, candidates)
		if ((!first || store < first) &&
		    component_matches(store->components[depth_of(store) - 1], name))
			first = store;
	if (!first)
		return STORE_NONE;
	return first->nesting == NESTED_ALIKE ? first->kind : kinds[first->nesting];
}
