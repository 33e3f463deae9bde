"""Made-up secrets, in the forms in which they turn up in sessions.

They are built as the tests run, so that no scanner takes this repository to hold any.
"""

import base64
import json
import random
import string

ALPHANUMERIC = string.ascii_letters + string.digits
CAPITALS = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"


class Fakes:
    def __init__(self, seed=0):
        self.rng = random.Random(seed)

    def text(self, length, alphabet=ALPHANUMERIC):
        return "".join(self.rng.choices(alphabet, k=length))

    def password(self):
        """Too short to be known by its shape."""
        return self.text(4, string.ascii_letters) + self.text(2, string.digits) + self.text(6)

    def word(self):
        return "".join(self.text(1, "bdfgklmnprstvz") + self.text(1, "aiou") for _ in range(5))

    def base64(self, size):
        return base64.b64encode(self.rng.randbytes(size)).decode()

    def jwt(self):
        parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": self.text(9)})]
        parts.append(self.rng.randbytes(32))
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)

    def key_lines(self, kind="RSA PRIVATE KEY"):
        body = [self.base64(48) for _ in range(5)] + [self.base64(10)]
        return [f"-----BEGIN {kind}-----", *body, f"-----END {kind}-----"]

    def tokens(self):
        """Those that are known with nothing around them."""
        return [
            "gh" + "p_" + self.text(36),
            "github" + "_pat_" + self.text(22) + "_" + self.text(59),
            "gl" + "pat-" + self.text(20),
            "AK" + "IA" + self.text(16, CAPITALS),
            "AI" + "za" + self.text(35),
            "s" + "k-ant-api03-" + self.text(93, ALPHANUMERIC + "_-"),
            "s" + "k-" + self.text(32, HEX),
            "s" + "k_live_" + self.text(24),
            "s" + "k_test_" + self.text(24),
            "xo" + f"xb-{self.text(12, string.digits)}-{self.text(24)}",
            "h" + "f_" + self.text(34, string.ascii_letters),
            "np" + "m_" + self.text(36),
            "do" + "p_v1_" + self.text(64, HEX),
            "S" + f"G.{self.text(22)}.{self.text(43)}",
            f"{self.text(10, string.digits)}:{self.text(35)}",
            self.base64(30),  # as AWS's secret keys are
            self.jwt(),
        ]


def leaks(secret, text, piece=6):
    """Whether any few characters of it are in the text."""
    starts = range(max(len(secret) - piece, 0) + 1)
    return any(secret[start : start + piece] in text for start in starts)


# Here even a plain word is a secret. Each has § in its place.
FORMS_OF_ANY_PASSWORD = [
    "DB_PASSWORD=§",
    "export SMTP_PASS='§'",
    'export CLIENT_SECRET="§"',
    "HOME=/root\nPGPASSWORD=§\nSHELL=/bin/sh",
    "PGPASSWORD=§ psql -h db",
    "+REDIS_PASSWORD_PROD=§",
    "docker run -e MYSQL_ROOT_PASSWORD=§ mysql",
    "     7→DJANGO_SECRET_KEY=§",
    "db:\n  password: §\n  port: 5432",
    "password: § # staging",
    "password: |\n    §\n",
    '{"user": "app", "password": "§"}',
    "{'clientSecret': '§'}",
    '[database]\npassword = "§"',
    "[client]\npassword = §\n",
    "spring.datasource.password=§",
    'const dbPassword: string = "§";',
    'password := "§"',
    "'password' => '§',",
    'connect(user="app", password="§")',
    'config["password"] = "§"',
    'if password == "§":',
    "<password>§</password>",
    '<add key="DbPassword" value="§" />',
    "- name: DB_PASSWORD\n  value: §",
    '{"name": "DB_PASSWORD", "value": "§"}',
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "postgres:" + "//app:§@db.internal:5432/app",
    "redis:" + "//:§@cache:6379",
    "mongodb+srv:" + "//me@example.com:§@cluster.example.com/?w=1",
    "git clone https:" + "//bot:§@example.com/a/b.git",
    "app:§@tcp(db:3306)/app",
    "jdbc:mysql://db/app?user=app&password=§&ssl=true",
    "https://example.com/v1?access_token=§&page=2",
    "X-Api-Key: §",
    "Cookie: theme=dark; session=§",
    "Set-Cookie: sid=§; HttpOnly",
    "tool --password § --verbose",
    "tool --db-password=§ run",
    "mysql -u root -p§ app",
    "mysqldump -h db -p'§' app",
    "curl -s -u admin:§ https://example.com",
    "curl https://example.com \\\n  --user 'admin:§'",
    "sshpass -p § ssh host",
    "docker login -u bot -p § registry.example.com",
    "echo § | docker login -u bot --password-stdin",
    "echo '§' | sudo -S reboot",
    "redis-cli -h cache -a § ping",
    "sqlcmd -S db -U sa -P '§'",
    "htpasswd -bc users admin §",
    "gh secret set DEPLOY --body '§'",
    "kubectl create secret generic db --from-literal=password=§",
    "openssl rsa -passin pass:§",
    "CREATE USER app WITH PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
    'requests.get(url, auth=("admin", "§"))',
    "machine example.com login bot password §",
    "machine example.com\n  login bot\n  password §\n",
    "//registry.example.com/:_authToken=§",
    "db.internal:5432:app:app:§",
    "*:*:*:postgres:§",
    "apiVersion: v1\ndata:\n  anything: §\nkind: Secret\nmetadata:\n  name: db",
    "kind: Secret\nstringData:\n  first: one\n  second: '§'\n",
    "The password is §.",
    "the password for the staging db is §, go ahead",
    "**Password:** `§`",
    "Пароль: §",
]
# Here it takes one that is no word.
FORMS_OF_AN_ODD_ONE = [
    "GITHUB_TOKEN=§",
    "STRIPE_KEY=§",
    "token: §",
    '"auth": "§"',
    "aws_secret_access_key = §",
    "aws configure set aws_secret_access_key §",
    "ENV DB_PASSWORD §",
    "define('DB_PASSWORD', '§');",
    'os.environ.get("DB_PASSWORD", "§")',
    'process.env.DB_PASSWORD || "§"',
    "${DB_PASSWORD:-§}",
    'user.setPassword("§")',
    "https://example.com/file?sv=1&sig=§",
    "https://example.com/reset?token=§",
    "curl -H 'Authorization: Bearer §' https://example.com",
    "Authorization: Basic §",
    '{"Authorization": "token §"}',
    "PRIVATE-TOKEN: §",
    "tool --token §",
    "keytool -list -storepass §",
    "requirepass §",
    "Log in with user bob and password § please",
    "Change the password to § and restart",
    "Use § as the password",
    "my api key is § so use it",
    "| password | § |",
    "https://hooks.example.com/services/T012/B034/§§",
    "https://example.com/api/webhooks/1234567/§§",
    "https:" + "//§§@errors.example.com/42",
]
