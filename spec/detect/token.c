/* The formats of tokens and private keys, and passwords in URLs. */
#include "spec/detect/token.h"

#include <ctype.h>

#include "base/pool.h"
#include "base/text.h"

#define DIGITS "0123456789"

struct token_format {
	const char *prefix;
	unsigned length; /* at least so many characters follow: letters, digits and the punctuation */
	const char *punctuation;
};

/* A prefix that could start an ordinary word allows no punctuation. The first match counts. */
static const struct token_format formats[] = {
	{ "ghp_", 20, "" }, /* GitHub */
	{ "gho_", 20, "" },
	{ "ghu_", 20, "" },
	{ "ghs_", 20, "" },
	{ "ghs_", 36, "_-." }, /* an app's id, and a web token */
	{ "ghr_", 20, "" },
	{ "github_pat_", 22, "_" },
	{ "glpat-", 20, "_-" }, /* GitLab */
	{ "gldt-", 20, "_-" },
	{ "glrt-", 20, "_-" },
	{ "glptt-", 20, "_-" },
	{ "glcbt-", 20, "_-" },
	{ "glrtr-", 20, "_-" },
	{ "gloas-", 20, "_-" },
	{ "glagent-", 40, "_-" },
	{ "glsoat-", 20, "_-" },
	{ "glffct-", 20, "_-" },
	{ "glimt-", 20, "_-" },
	{ "glft-", 20, "_-" },
	{ "sk-ant-api03-", 20, "_-" }, /* Anthropic */
	{ "sk-ant-oat01-", 20, "_-" },
	{ "sk-ant-ort01-", 20, "_-" },
	{ "sk-ant-admin01-", 20, "_-" },
	{ "sk-ant-", 20, "_-" },
	{ "sk-or-v1-", 20, "" }, /* OpenRouter */
	{ "sk-proj-", 20, "_-" }, /* OpenAI */
	{ "sk-svcacct-", 20, "_-" },
	{ "sk-admin-", 40, "_-" },
	{ "sk-", 20, "" },
	{ "hf_", 30, "" }, /* Hugging Face */
	{ "gsk_", 40, "" }, /* Groq */
	{ "xai-", 40, "" },
	{ "pplx-", 40, "" }, /* Perplexity */
	{ "r8_", 30, "" }, /* Replicate */
	{ "nvapi-", 40, "_-" }, /* NVIDIA */
	{ "csk-", 40, "" }, /* Cerebras */
	{ "tgp_v1_", 40, "_-" }, /* Together */
	{ "pcsk_", 40, "_" }, /* Pinecone */
	{ "lsv2_pt_", 32, "_" }, /* LangSmith */
	{ "lsv2_sk_", 32, "_" },
	{ "tvly-dev-", 30, "" }, /* Tavily */
	{ "tvly-", 30, "" },
	{ "dapi", 32, "" }, /* Databricks */
	{ "AKIA", 16, "" }, /* AWS */
	{ "ASIA", 16, "" },
	{ "ABSK", 32, "+/" }, /* Bedrock */
	{ "bedrock-api-key-", 32, "+/" },
	{ "AIza", 30, "_-" }, /* Google */
	{ "AQ.", 30, "_-" },
	{ "ya29.", 20, "_-." },
	{ "GOCSPX-", 20, "_-" },
	{ "xoxb-", 20, "-" }, /* Slack */
	{ "xoxp-", 20, "-" },
	{ "xoxa-", 20, "-" },
	{ "xoxs-", 20, "-" },
	{ "xoxc-", 20, "-" },
	{ "xoxe-", 20, "-" },
	{ "xoxe.xoxb-", 20, "-" },
	{ "xoxe.xoxp-", 20, "-" },
	{ "xapp-1-", 20, "-" },
	{ "https://hooks.slack.com/services/", 20, "/" },
	{ "https://discord.com/api/webhooks/", 40, "/_-" },
	{ "sk_live_", 16, "" }, /* Stripe */
	{ "sk_test_", 16, "" },
	{ "rk_live_", 16, "" },
	{ "rk_test_", 16, "" },
	{ "whsec_", 24, "" },
	{ "npm_", 30, "" },
	{ "pypi-Ag", 30, "_-" },
	{ "rubygems_", 40, "" },
	{ "dckr_pat_", 20, "_-" }, /* Docker Hub */
	{ "dckr_oat_", 20, "_-" },
	{ "dop_v1_", 40, "" }, /* DigitalOcean */
	{ "doo_v1_", 40, "" },
	{ "dor_v1_", 40, "" },
	{ "hvs.", 24, "" }, /* Vault */
	{ "hvs.CAES", 24, "_-" },
	{ "hvs.", 60, "_-" },
	{ "hvb.", 24, "" },
	{ "hvb.", 40, "_-" },
	{ "hvr.", 24, "" },
	{ "ops_eyJ", 32, "+/_-" }, /* 1Password */
	{ "dp.pt.", 40, "" }, /* Doppler */
	{ "dp.st.", 40, "_-." },
	{ "SG.", 40, "_-." }, /* SendGrid */
	{ "sbp_", 40, "" }, /* Supabase */
	{ "sb_secret_", 30, "_-" },
	{ "nfp_", 36, "" }, /* Netlify */
	{ "pul-", 40, "" }, /* Pulumi */
	{ "pscale_tkn_", 32, "_-." }, /* PlanetScale */
	{ "PMAK-", 40, "-" }, /* Postman */
	{ "ntn_", 40, "" }, /* Notion */
	{ "figd_", 40, "_-" }, /* Figma */
	{ "shpat_", 32, "" }, /* Shopify */
	{ "lin_api_", 30, "" }, /* Linear */
	{ "ATATT3", 40, "_-" }, /* Atlassian */
	{ "glsa_", 32, "_" }, /* Grafana */
	{ "sntrys_", 40, "+/_" }, /* Sentry */
	{ "sntryu_", 40, "" },
	{ "glc_eyJ", 32, "+/" }, /* Grafana Cloud */
	{ "tskey-auth-", 20, "-" }, /* Tailscale */
	{ "tskey-api-", 20, "-" },
	{ "tskey-client-", 20, "-" },
	{ "tskey-", 24, "-" },
	{ "AGE-SECRET-KEY-1", 40, "" },
};

static const char *const private_key_marks[] = {
	"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PuTTY-User-Key-File-",
	/* "PRIVATE KEY" in base64, at each of the three alignments */
	"UFJJVkFURSBLRV", "BSSVZBVEUgS0VZ", "QUklWQVRFIEtFW"
};

/* How many of the first MAX characters are letters, digits or PUNCTUATION, before any other. */
static size_t span(const char *text, const char *punctuation, size_t max)
{
	size_t length = 0;

	while (length < max && text[length] &&
	       (isalnum((unsigned char)text[length]) || strchr(punctuation, text[length])))
		length++;
	return length;
}

/* A JSON Web Token starts with two objects in base64. */
static bool is_web_token(const char *text)
{
	return text_after(text, "eyJ") && text_after(text + span(text, "_-", 512), ".eyJ");
}

const char *token_prefix(const char *value)
{
	array_for_each(format, formats) {
		const char *rest = *value == *format->prefix ? text_after(value, format->prefix) : NULL;

		if (rest && span(rest, format->punctuation, format->length) == format->length)
			return format->prefix;
	}
	return is_web_token(value) ? "eyJ" : NULL;
}

/* Spares most words the walk through all formats. A host's root certificates alone have thousands. */
static bool starts_like_token(const char *word)
{
	static bool openings[128][128]; /* by the first two characters */

	if (!openings['e']['y']) {
		openings['e']['y'] = true; /* a web token */
		array_for_each(format, formats)
			openings[toascii(format->prefix[0])][toascii(format->prefix[1])] = true;
	}
	return openings[toascii(word[0])][toascii(word[1])];
}

bool text_holds_token(const char *text)
{
	for (bool in_word = false; *text; text++) {
		bool is_alphanumeric = isalnum((unsigned char)*text);

		if (is_alphanumeric && !in_word && starts_like_token(text) && token_prefix(text))
			return true;
		in_word = is_alphanumeric;
	}
	return false;
}

bool text_holds_private_key(const char *text)
{
	array_for_each(mark, private_key_marks)
		if (strstr(text, *mark))
			return true;
	return false;
}

const char *url_user_end(const char *start)
{
	size_t length = 0, authority;
	const char *colon, *at;

	while (start[length] && !strchr(WHITE_SPACE "\"", start[length]) &&
	       !text_after(start + length, "://"))
		length++;
	for (authority = 0; authority < length && !strchr("/?#", start[authority]);)
		authority++;
	at = memrchr(start, '@', authority);
	colon = memchr(start, ':', authority);

	/* People leave "/", "?" and "#" unescaped in passwords, which shows as a port that is no number. */
	if (!at && colon && *start != '[' && !strchr("/?#,;", colon[1 + strspn(colon + 1, DIGITS)]))
		at = memchr(colon, '@', start + length - colon);
	/* Neither a package's scope nor an image's digest. */
	return at && (at == start || at[-1] != '/') && !text_after(at, "@sha256:") ? at : NULL;
}

const char *text_without_url_passwords(const char *text)
{
	const char *copied = text;
	char *result = NULL, *end = NULL;

	for (const char *user = text; (user = strstr(user, "://"));) {
		const char *at, *cut;

		user += strlen("://");
		at = url_user_end(user);
		if (!at)
			continue;
		cut = token_prefix(user) ? user : memchr(user, ':', at - user);
		/* "${TOKEN}" names a password without being one. */
		if (!cut || text_after(cut, ":${"))
			continue;
		if (!result)
			result = end = pool_alloc(strlen(text) + 1);
		end = mempcpy(end, copied, cut - copied);
		copied = cut == user ? at + 1 : at;
	}
	if (!result)
		return text;
	stpcpy(end, copied);
	return result;
}
