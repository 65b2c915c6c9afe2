/* Which names, values and files count as credentials. */
#include "tests/unit/unit.h"

#include "base/pool.h"
#include "base/text.h"
#include "spec/detect/credential_files.h"
#include "spec/detect/path_glob.h"
#include "spec/detect/token.h"
#include "spec/policy/scrub.h"

#define FAKE "FAKEFAKEFAKEFAKEFAKEFAKEFAKEFAKEFAKE0000"
#define FAKE_KEY \
	"-----BEGIN OPENSSH " \
	"PRIVATE KEY-----\nFAKE"

static const struct policy no_policy;

static const char *scrubbed(const struct policy *policy, const char *entry)
{
	strings environment = {}, kept;
	removals removed = {};

	strings_add(&environment, entry);
	kept = scrub_environment(policy, &environment, &removed).kept;
	assert_int_equal(removed.count, !strings_contain(&kept, entry));
	return strings_join(&kept, "");
}

static void expect_names(const struct policy *policy, const char *names, bool stay)
{
	strings list = text_split(names, " ");

	strings_for_each(name, &list) {
		const char *entry = pool_printf("%s=value", name);

		assert_string_equal(scrubbed(policy, entry), stay ? entry : "");
	}
}

static void credential_names_go(void **state)
{
	expect_names(&no_policy,
	             "GITHUB_TOKEN GH_TOKEN TOKEN token TOKEN2 githubToken CI_JOB_TOKEN HF_TOKEN VAULT_TOKEN "
	             "TF_TOKEN_app_terraform_io ACTIONS_ID_TOKEN_REQUEST_TOKEN CLAUDE_CODE_OAUTH_TOKEN "
	             "OPENAI_API_KEY ANTHROPIC_API_KEY APIKEY api-key STRIPE_KEY AZURE_OPENAI_KEY "
	             "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_WEB_IDENTITY_TOKEN_FILE "
	             "AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_SHARED_CREDENTIALS_FILE AZURE_CLIENT_SECRET "
	             "GOOGLE_APPLICATION_CREDENTIALS SECRET_KEY_BASE RAILS_MASTER_KEY PGPASSWORD PGPASSFILE "
	             "MYSQL_PWD MYSQL_ROOT_PASSWORD POSTGRES_PASSWORD_FILE DB_PASS SSHPASS REDISCLI_AUTH "
	             "spring.datasource.password npm_config__authToken NPM_CONFIG__AUTH TWINE_PASSWORD "
	             "GPG_PASSPHRASE GPG_PRIVATE_KEY AZURE_DEVOPS_EXT_PAT DOCKER_AUTH_CONFIG SSH_AUTH_SOCK "
	             "KUBECONFIG GIT_ASKPASS KRB5CCNAME OP_SESSION_acme TLS_KEY_FILE CI_JOB_JWT "
	             "HTTP_PROXY https_proxy All_Proxy NO_PROXY npm_config_https_proxy",
	             false);
}

static void ordinary_names_stay(void **state)
{
	expect_names(
		&no_policy,
		"PATH HOME PWD OLDPWD SHELL TERM LANG USER container GPG_KEY GPG_KEYS GPG_TTY "
		"TOKENIZERS_PARALLELISM MAX_THINKING_TOKENS CLAUDE_CODE_MAX_OUTPUT_TOKENS TOKEN_LIMIT "
		"TIKTOKEN_CACHE_DIR OAUTH_TOKEN_URL ACCESS_TOKEN_TTL PASSWORD_MIN_LENGTH SECRET_NAME "
		"GIT_CONFIG_KEY_0 GIT_CONFIG_COUNT GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_SSH_COMMAND "
		"KEYBOARD KEYCLOAK_URL KEYTIMEOUT MONKEY PASSENGER_APP_ENV BYPASS COMPASS_DIR SECRETARY "
		"SSH_PUBLIC_KEY CACHE_KEY SONAR_PROJECT_KEY AUTH_URL AUTH0_DOMAIN AWS_REGION AWS_PROFILE "
		"GOPROXY GOPRIVATE GOPATH PYTHON_SHA256 SSL_CERT_FILE NODE_EXTRA_CA_CERTS XDG_SESSION_ID "
		"KUBERNETES_SERVICE_HOST TOKEN_SERVICE_PORT TOKEN_PORT_80_TCP_ADDR OPENAI_BASE_URL",
		true);
}

static void telling_values_go(void **state)
{
	static const char *const values[] = {
		"ghp_" FAKE,
		" github_pat_" FAKE "\r\n",
		"--flag sk-ant-api03-" FAKE,
		"AKIA" FAKE,
		"xoxb-0-" FAKE,
		"eyJGQUtF.eyJGQUtF.FAKE",
		FAKE_KEY,
		"LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t",
		"Server=db;User Id=app;Password=fake;",
		"-Xmx1g -Djavax.net.ssl.keyStorePassword=fake",
		"{\"client_secret\": \"fake\"}",
		"Authorization: Bearer fake",
		"x-api-key=fake,team=a",
	};

	array_for_each(value, values)
		assert_string_equal(scrubbed(&no_policy, pool_printf("X=%s", *value)), "");
}

static void ordinary_values_stay(void **state)
{
	static const char *const entries[] = {
		"X=",
		"X",
		"MYSQL_ALLOW_EMPTY_PASSWORD=yes",
		"X=/opt/token:/opt/secret:/bin",
		"X=rs=0:*.key=01;32",
		"X=sk-1234-fix-the-login-page-once-more",
		("X=task-" FAKE),
		"X=A035C8C19219BA821ECEA86B64E628F8D684696D",
		"X=-----BEGIN CERTIFICATE-----\nFAKE",
		"X=Fix the token: it expires",
		"X=--password=$PASSWORD --token=${TOKEN}",
		"X=arn:aws:secretsmanager:eu-west-1:1:secret:name",
		"X=ssh://git@example.com:22/a.git",
		"X=https://example.com:8443/@scope/name?by=a@example.com",
		"X=http://[::1]:80/a@b",
		"X=docker://alpine:latest@sha256:00",
	};

	array_for_each(entry, entries)
		assert_string_equal(scrubbed(&no_policy, *entry), *entry);
}

static void urls_lose_passwords(void **state)
{
	static const char *const cases[][2] = {
		{ "X=postgres://app:fake@db:5432/app", "X=postgres://app@db:5432/app" },
		{ "X=redis://:fake@cache", "X=redis://cache" },
		{ "X=amqp://app:fa@ke@queue/", "X=amqp://app@queue/" },
		{ "X=mysql://app:fa/ke@db/app", "X=mysql://app@db/app" },
		{ "X=https://ghp_" FAKE "@example.com/a", "X=https://example.com/a" },
		{ "X=http://a:fake@one,http://b:fake@two", "X=http://a@one,http://b@two" },
		{ "GIT_CONFIG_VALUE_0=AUTHORIZATION: basic ZmFrZQ==", "GIT_CONFIG_VALUE_0=" },
	};

	array_for_each(pair, cases)
		assert_string_equal(scrubbed(&no_policy, (*pair)[0]), (*pair)[1]);
}

static void policy_removes_and_keeps(void **state)
{
	struct policy some = { .scrub_env = text_split("ACME_*", " "),
		               .scrub_keep = text_split("ACME_REGION *_TOKEN", " ") };
	struct policy all = { .scrub_env = text_split("*", " "), .scrub_keep = text_split("CI", " ") };

	expect_names(&some, "ACME_ID acme_id API_KEY", false);
	expect_names(&some, "ACME_REGION GH_TOKEN EDITOR", true);
	expect_names(&all, "EDITOR LC_TOKEN", false);
	expect_names(&all, "CI PATH HOME HOSTNAME TERM LANG LC_ALL TZ", true);
}

static void tokens_have_prefixes(void **state)
{
	strings prefixes = text_split("AQ. ABSK bedrock-api-key- ops_eyJ dapi hvb. sb_secret_ gloas-", " ");

	assert_string_equal(token_prefix("ghp_" FAKE), "ghp_");
	assert_string_equal(token_prefix("sk-ant-api03-" FAKE), "sk-ant-api03-");
	assert_string_equal(token_prefix("sk-" FAKE), "sk-");
	assert_string_equal(token_prefix("ghs_12345_eyJGQUtF.eyJGQUtF." FAKE), "ghs_");
	assert_string_equal(token_prefix("SG.FAKE_FAKE-FAKEFAKEFAKE." FAKE), "SG.");
	strings_for_each(prefix, &prefixes) {
		assert_string_equal(token_prefix(pool_printf("%s" FAKE, prefix)) ?: "", prefix);
		assert_true(text_holds_token(pool_printf("caf\xc3\xa9 g\xe8=%s" FAKE, prefix)));
		assert_false(text_holds_token(pool_printf("x%s" FAKE, prefix)));
	}
	assert_true(text_holds_token("Bearer eyJGQUtF.eyJGQUtF." FAKE));
	assert_false(text_holds_token(
		"dapi_client AQ.1 SG.example.com bedrock-api-key-rotation-for-the-staging-account"));
	assert_null(token_prefix("ghp_short"));
	assert_null(token_prefix(""));
}

static void stores_are_known_by_path(void **state)
{
	strings stores = text_split("/root/.ssh /home/a/.ssh/id_rsa /a/.config/gcloud/x /run/secrets/db "
	                            "/var/run/secrets/kubernetes.io/serviceaccount /var/run/docker.sock "
	                            "/pods/1/volumes/kubernetes.io~secret/creds /run/user/1/keyring/ssh",
	                            " ");
	strings others = text_split("/ /root /a/.sshd /a/.config /a/.config/ghostty /a/gh /secrets /run "
	                            "/pods/1/volumes/kubernetes.io~configmap/a /work/.env /usr/bin/ssh",
	                            " ");

	strings_for_each(path, &stores)
		assert_true(credential_store_contains(path));
	strings_for_each(path, &others)
		assert_false(credential_store_contains(path));
}

static void files_are_judged_by_content(void **state)
{
	static const struct {
		const char *path, *secret, *harmless;
	} cases[] = {
		{ "/.env", "A=1\r\nexport DB_PASS = 'fake'\r\n",
		  "PORT=80\nAPI_KEY=\nTOKEN=\"\"\nSECRET=${X}\n" },
		{ "/.env.local", "URL=postgres://a:fake@db", "URL=postgres://db\nUSE_AUTH=true" },
		{ "/.env.example", "TOKEN=ghp_" FAKE, "TOKEN=your-token-here" },
		{ "/.npmrc", "//r.example/:_authToken=fake",
		  "//r.example/:_authToken=${T}\nalways-auth=true" },
		{ "/.netrc", "machine a login b password fake", "machine a login b" },
		{ "/.pypirc", "[pypi]\npassword: fake", "[pypi]\nusername = __token__" },
		{ "/.docker/config.json", "{\"auths\":{\"r\":{\"auth\":\"ZmFrZQ==\"}}}", "{\"auths\":{}}" },
		{ "/.m2/settings.xml", "<password>fake</password>", "<password>${env.P}</password>\n" },
		{ "/tls.pem", FAKE_KEY, "-----BEGIN CERTIFICATE-----" },
		{ "/id_ed25519", FAKE_KEY, "ssh-ed25519 FAKE" },
		{ "/.git/config", "extraheader = AUTHORIZATION: basic ZmFrZQ==",
		  "[branch \"token\"]\nfetch = +refs/heads/token:refs/remotes/origin/token\nsigningKey = 00\n"
		  "url = git@example.com:a/b\n[credential]\nhelper = store\n" },
	};

	array_for_each(item, cases) {
		struct bytes secret = { pool_strdup(item->secret), strlen(item->secret) };
		struct bytes harmless = { pool_strdup(item->harmless), strlen(item->harmless) };

		assert_true(credential_file_kind(item->path) >= STORE_TOKEN);
		assert_string_equal(credential_file_holds_secret(credential_file_kind(item->path), &secret)
		                            ? ""
		                            : item->secret,
		                    "");
		assert_string_equal(credential_file_holds_secret(credential_file_kind(item->path), &harmless)
		                            ? item->harmless
		                            : "",
		                    "");
	}
	assert_true(credential_file_holds_secret(STORE_SETTINGS,
	                                         &(struct bytes){ pool_copy("\0\nTOKEN=fake", 12), 12 }));
}

static void git_configs_lose_only_their_secrets(void **state)
{
	static const char config[] = "[a]\nurl = https://me:fake@h/a\ntoken = fa\\\nke\nb = c\n"
				     "[x \"ghp_" FAKE "\"]\nd = e";

	assert_string_equal(
		git_config_without_secrets(&(struct bytes){ pool_strdup(config), strlen(config) }),
		"[a]\nurl = https://me@h/a\nb = c\n[scrubbed]\nd = e\n");
}

static void globs_match_by_component(void **state)
{
	assert_true(path_glob_covers("/work/", "/work/a/b"));
	assert_true(path_glob_covers("/work/**/*.pem", "/work/a.pem"));
	assert_true(path_glob_covers("/work/**/*.pem", "/work/a/b/c.pem"));
	assert_true(path_glob_covers("/run/secrets", "/var/run/secrets/a"));
	assert_false(path_glob_covers("/work", "/workspace"));
	assert_false(path_glob_covers("/work/*.pem", "/work/a/b.pem"));
	assert_false(path_glob_covers("/work/a", "/work"));
	assert_true(path_glob_reaches_below("/work/a", "/work"));
	assert_false(path_glob_reaches_below("/work/a", "/root"));
}

static void summary_is_one_unambiguous_line(void **state)
{
	removals removed = {};

	*vector_push(&removed) = (struct removal){ "variable", "A", "token" };
	*vector_push(&removed) = (struct removal){ "file", "/a,b\n.pem", "holds a secret" };
	*vector_push(&removed) = (struct removal){ "variable", "A", "token" };
	assert_string_equal(removals_summary(&removed), "A,/a\\x2cb\\x0a.pem");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(credential_names_go),
		cmocka_unit_test(ordinary_names_stay),
		cmocka_unit_test(telling_values_go),
		cmocka_unit_test(ordinary_values_stay),
		cmocka_unit_test(urls_lose_passwords),
		cmocka_unit_test(policy_removes_and_keeps),
		cmocka_unit_test(tokens_have_prefixes),
		cmocka_unit_test(stores_are_known_by_path),
		cmocka_unit_test(files_are_judged_by_content),
		cmocka_unit_test(git_configs_lose_only_their_secrets),
		cmocka_unit_test(globs_match_by_component),
		cmocka_unit_test(summary_is_one_unambiguous_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
