import json
import re
import socket
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifecycle.workspace.masking import MASK, Secrets, masked
from tests.support.secrets import FORMS_OF_AN_ODD_ONE, FORMS_OF_ANY_PASSWORD, HEX, Fakes, leaks

FORMS = FORMS_OF_ANY_PASSWORD + FORMS_OF_AN_ODD_ONE


def wrappings(text):
    """As it is, among other lines, from Windows, and inside one and two layers of JSON."""
    once = json.dumps({"output": text}, ensure_ascii=False)
    twice = json.dumps({"body": once}, ensure_ascii=False)
    return [text, f"Before.\n{text}\nAfter.", f"{text}\n".replace("\n", "\r\n"), once, twice]


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_is_masked_in_each_form(form):
    for seed in range(5):
        fakes = Fakes(f"{form} {seed}")
        secrets = [fakes.password(), fakes.text(4, "abc") + fakes.text(28, HEX)]
        if form in FORMS_OF_ANY_PASSWORD:
            secrets.append(fakes.word())
        for secret in secrets:
            for text in wrappings(form.replace("§", secret)):
                assert not leaks(secret, masked(text)), text


@pytest.mark.parametrize(
    "form",
    ["DB_PASSWORD=§", "password: §", '"password": "§"', "amqp:" + "//app:§@mq/", "mysql -p'§' app"],
)
def test_a_password_may_have_any_sign_in_it(form):
    fakes = Fakes()
    for sign in "!#$%&()*+,-./:;<=>?@[]^_{|}~é":
        start, end = fakes.password(), fakes.password()
        result = masked(form.replace("§", start + sign + end))
        assert result == form.replace("§", MASK), sign


def test_a_passphrase_is_masked_whole():
    fakes = Fakes()
    words = " ".join(fakes.word() for _ in range(4))
    for form in ["passphrase: §", "SMTP_PASSWORD=§\nUSER=me", 'password = "§"']:
        assert masked(form.replace("§", words)) == form.replace("§", MASK)


def test_tokens_are_known_by_their_shape():
    for seed in range(20):
        for token in Fakes(seed).tokens():
            for text in wrappings(f"I found {token} there"):
                assert not leaks(token, masked(text), piece=8), token


@pytest.mark.parametrize("kind", ["PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"])
@pytest.mark.parametrize(
    "prefix", ["", "+", "-", "    ", "   {}→", "{}\t", "keys/id-{}-", "keys/id:{}:", "> ", "# "]
)
@pytest.mark.parametrize("kept", [slice(None), slice(4), slice(3, None), slice(2, -1)])
def test_a_private_key_is_masked_whatever_its_prefix_and_wherever_it_is_cut(kind, prefix, kept):
    lines = Fakes(prefix).key_lines(kind)[kept]
    block = "\n".join(prefix.format(number) + line for number, line in enumerate(lines, 8))
    for text in wrappings(block):
        result = masked(text)
        # With no start to tell by, the few bytes of the last line look like any word.
        body = [
            line for line in lines if "-----" not in line and (len(line) > 20 or not kept.start)
        ]
        assert not any(leaks(line, result) for line in body), result
        assert ("After." in result) == ("After." in text)


def test_a_private_key_may_have_headers():
    begin, *body, end = Fakes().key_lines()
    headers = ["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0F", ""]
    assert masked("\n".join([begin, *headers, "A" * 64, *body, end])) == begin + MASK + end


def test_a_secret_that_was_recognised_is_masked_where_it_comes_up_bare():
    fakes = Fakes()
    password, word = fakes.password(), fakes.word()
    bare = f"Tried {password} and {word}."
    secrets = Secrets([bare, f"DB_PASSWORD={password}", f"mysql -p{word}"])
    assert secrets.mask(bare) == f"Tried {MASK} and {MASK}."
    assert masked(bare) == bare


def test_a_default_password_makes_no_secret_of_the_word():
    assert masked("POSTGRES_PASSWORD=postgres\nStart postgres").endswith("Start postgres")


def test_what_a_cut_left_of_a_secret_is_masked():
    password = Fakes().password()
    secrets = Secrets([f"DB_PASSWORD={password}"])
    assert secrets.mask_excerpt(f"{password[5:]} or {password[:5]}… no") == f"{MASK} or {MASK}… no"


def test_no_pragma_spares_a_secret_and_nothing_is_verified(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    for token in Fakes("pragma").tokens():
        assert token not in masked(f"x = '{token}'  # pragma: allowlist secret")


@pytest.mark.parametrize(
    "text",
    [
        "commit 3fa9c01b77e2d4a5c6f8091b2d3e4f5a6b7c8d9e\nAuthor: A <a@example.com>",
        "session 0b6f3c1e-52a4-4c8e-9d17-3e5a7b9c1d2f at 203.0.113.7:8080",
        "PWD=/home/me/app\nOLDPWD=/tmp\nSSH_AUTH_SOCK=/tmp/ssh/agent.12",
        "DB_PASSWORD=$DB_PASSWORD DB_PASSWORD=${SECRET} DB_PASSWORD=<password> DB_PASSWORD=",
        "token: ${{ secrets.GITHUB_TOKEN }}\nid-token: write\nsecrets: inherit",
        'password = os.environ["DB_PASSWORD"]\npassword = args.password\npassword = new_password',
        'password = input("Password: ")\nconnect(password=password, user="me")',
        "def login(password: str, token: Token | None = None): pass",
        "max_tokens=100000, input_tokens: 4096, key=lambda item: item[1]",
        "<token_budget>128000</token_budget>",
        f"@shell(call_{Fakes().text(24)}): ls",
        "SyntaxError: Unexpected token: identifier",
        "The password is incorrect. The password is hashed, and the token is missing.",
        "Never print a password or a secret key. Enter password: ",
        "--- PASS: TestParseV2Header (0.01s)\n12 passed, 3 skipped",
        "mkdir -p build && ssh -p 2222 host && docker run -p 80:80 -u 1000:1000 mongo",
        "mysql -u root -p app",
        "git@example.com:a/b.git ssh://git@example.com:22/a https://example.com:8080/@scope/a",
        "https://docs.example.com/webhooks/about-webhook-events",
        "src/components/UserProfile/UserProfileSettingsV2Page.test.tsx",
        "AbstractSingletonProxyFactoryBean test_a_long_name_of_a_test_with_2_cases",
        'if line.startswith("-----BEGIN ' + 'PRIVATE KEY-----"):\n    return True',
        "kind: ConfigMap\ndata:\n  colour: blue\n---\nkind: Secret\nmetadata:\n  name: db",
    ],
)
def test_ordinary_text_stays(text):
    assert masked(text) == text


# In the others the mask is wider than the secret.
ALONE = [form for form in FORMS if not re.search("Cookie|§§|kind|§}$", form)]
words = st.text(string.ascii_lowercase + " \n", max_size=40)


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(ALONE), words), min_size=1, max_size=4), st.integers())
def test_no_secret_survives_among_others_and_the_result_does_not_depend_on_it(parts, seed):
    def session(fakes):
        secrets = [fakes.password() for _ in parts]
        lines = [
            f"{form.replace('§', secret)}\n\nThen {prose} {secret}."
            for (form, prose), secret in zip(parts, secrets, strict=True)
        ]
        result = masked("\n\n".join(lines))
        assert not any(leaks(secret, result) for secret in secrets), result
        return result

    assert session(Fakes(seed)) == session(Fakes(seed + 1))


@settings(derandomize=True)
@given(st.lists(st.sampled_from([*FORMS, "İ", "\ud83d", "\\", '"']) | st.text()).map("".join))
def test_any_text_is_only_masked(text):
    position = 0
    for part in masked(text).split(MASK):
        position = text.index(part, position) + len(part)
