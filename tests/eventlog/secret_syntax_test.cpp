// A telling name is known in any spelling and syntax, and all of its value goes. All secrets here are made up.
#include <doctest/doctest.h>

#include <random>

#include "analyzer/eventlog/build/redactor.h"
#include "analyzer/model/text.h"
#include "tests/eventlog/marked_secrets.h"

namespace skewscope::test {

TEST_CASE("a telling name is known in any spelling") {
  for (const std::string name : {"password",
                                 "PassWord",
                                 "pAsSwOrD",
                                 "PGPASSWORD",
                                 "db_passwd",
                                 "db.pass",
                                 "dbpass",
                                 "dbPass",
                                 "DB_PW",
                                 "pw",
                                 "pswd",
                                 "pass_phrase",
                                 "password2",
                                 "password_prod",
                                 "passwordForDb",
                                 "storepass",
                                 "client-secret",
                                 "secretKeyBase64",
                                 "APIKey",
                                 "apikey",
                                 "x-api-key",
                                 "api_keys",
                                 "MASTER_KEY",
                                 "masterkey",
                                 "fernetKey",
                                 "signing.key",
                                 "privkey",
                                 "access_key_id",
                                 "private_key_pem",
                                 "refreshToken",
                                 "TOKEN_GITHUB",
                                 "creds",
                                 "credentials",
                                 "github_pat",
                                 "conn_str",
                                 "connectionString",
                                 "sas",
                                 "basic.auth.user.info"}) {
    check_marked("job " + name + "=«made-up» --rows 10");
    check_marked("job --" + name + " «made-up» --rows 10");
    check_marked(R"({")" + name + R"(": "«made up»", "rows": 10})");
    CHECK_MESSAGE(redacted_setting("spark.app." + name, "made-up") == redacted_mark, name);
  }
}

TEST_CASE("a name that may be a column's gives away only a value that looks generated") {
  for (const std::string name : {"mapsKey", "primary_key", "secret_id", "key", "sig"}) {
    check_marked("job " + name + "=«MadeUp0Key1For2A3Test»");
    check_marked(name + " = '«0a1b2c3d4e5f0a1b2c3d4e5f»'");
    check_marked("job " + name + "=customer_id_2026");
    CHECK(redacted_setting("spark.etl." + name, "MadeUp0Key1For2A3Test") == redacted_mark);
    CHECK(redacted_setting("spark.etl." + name, "customer_id") == "customer_id");
  }
}

TEST_CASE("a value goes whole, whatever it holds") {
  for (const std::string marked : {
           "job.py --password=«Ab3&made-up» --rows 10",
           "job.py --password=«Ab3&x=made;y=up,z=1» --rows 10",
           R"(job.py --password=«Ab3"made'up» --rows 10)",
           R"(job.py --password «made\ up» --rows 10)",
           R"(job.py --password '«made'\''up»' --rows 10)",
           R"(job.py --password '«made'"'"'up»' --rows 10)",
           "job.py --password «-Made3up» --rows 10",
           "job.py --password=«(made)up» --rows 10",
           "job.py --password=«{made-up» --rows 10",
           "job.py --password=«Made#2026» --rows 10",
           "job.py --password=«mädé-üp» --rows 10",
           "submit --conf spark.db.password=«made up» --class Main",
           "submit --conf spark.db.password=«made-up» app.jar --rows 10",
           R"(submit --conf "spark.db.password=«made up»" app.jar)",
           R"(submit --conf "spark.driver.extraJavaOptions=-Ddb.pass=«made-up» -Xss4m" app.jar)",
           "OPTIONS (password '«made''up»', user 'etl')",
           "OPTIONS (password '«''made-up»', user 'etl')",
           "OPTIONS (password '«made'up»', user 'etl')",
           R"(password = "«made" + "up»")",
           "password = \"\"\"«made\nup»\"\"\"\nrows = 10",
           "password = '«made up, and cut sho»",
           "Map(password -> «made up, really», user -> etl)",
           "Map(user -> etl, password -> «made)up»)",
           "[user=etl, password=«made up», rows=10]",
           "[user=etl,password=«made,up»,rows=10]",
           "jdbc:mysql://db/sales?password=«made&up;x=1»&useSSL=true",
           "jdbc:sqlserver://db;password=«made;up &x»;encrypt=true",
           "Server=db;Pwd={«made}};up»};Initial Catalog=sales",
           "Server=db;Password=«made-up»;Initial Catalog=sales",
           "postgresql://etl:«made'up#1?»@db/sales",
           R"({"url":"postgresql://etl:«made-up»@db/sales","owner":"etl@example.com"})",
           R"({"url":"jdbc:mysql://db/sales?password=«made-up»","rows":10})",
           "db:\n  password: «made up words»\n  user: etl",
           "db:\n  private_key: |\n    «made\n    up»\n  user: etl",
           "[db]\npassword = «made up»\nuser = etl",
       })
    check_marked(marked);
  check_marked("--password " + ("«" + std::string(20'000, 'x')) + "» --rows 10");
  check_marked("password='" + ("«" + std::string(20'000, 'x')) + "»' --rows 10");
}

TEST_CASE("a name is tied to its value in any syntax") {
  for (const std::string marked : {
           "job.py -password «made-up»",
           "java -Dpw=«made-up» Main",
           "job.py --password \\\n  «made-up»",
           "Command '['sqoop', '--password', '«made-up»']' returned 1",
           "args: [--user, etl, --password, «made-up», --rows, 10]",
           "MASTER_KEY = '«made-up»'",
           R"(password = r"«made-up»")",
           R"(url = "jdbc:mysql://db/?password=" + "«made-up»")",
           R"(password := "«made-up»")",
           R"(password: str = "«made-up»")",
           R"(val password: String = "«made-up»")",
           R"(val token: Option[String] = Some("«made-up»"))",
           R"(if password == "«made-up»":)",
           R"(:password => "«made-up»")",
           R"(source.setPassword("«made-up»"))",
           R"(props.setProperty("password", "«made-up»"))",
           R"(df.write.option("password",  "«made-up»"))",
           R"(df.write.option(key="password", value="«made-up»"))",
           "spark.conf.set(\n  \"fs.azure.account.key.lake.dfs.core.windows.net\",\n  \"«made-up»\")",
           R"(os.environ["AWS_SECRET_ACCESS_KEY"] = "«made-up»")",
           R"(os.getenv("DB_PASSWORD", "«made-up»"))",
           R"(requests.get(url, auth=(«"etl", "made-up"»)))",
           R"(new BasicAWSCredentials(«"made", "up"»))",
           R"(Map("password" -> "«made-up»"))",
           "Map(eventhubs.connectionString -> «Endpoint=sb://hub/;Key=made-up», topic -> t)",
           "Map(basic.auth.user.info -> «made:up», topic -> t)",
           "Array((spark.db.password,«made-up»), (spark.master,yarn))",
           "TBLPROPERTIES ('password'='«made-up»')",
           "OPTIONS ('password' '«made-up»')",
           "CREATE USER etl IDENTIFIED BY «madeup»",
           "CREATE USER etl IDENTIFIED WITH native BY '«made-up»'",
           "SELECT aes_decrypt(unbase64(card), '«made-up»') FROM cards",
           R"({"db": {"user": "etl", "pass": "«made-up»"}})",
           "{\"password\":\n  \"«made-up»\"}",
           R"({"credentials": {«"id": "made", "x": "up"»}, "rows": 10})",
           R"({\\\"password\\\":\\\"«made-up»\\\",\\\"rows\\\":10})",
           "{&quot;password&quot;:&quot;«made-up»&quot;}",
           R"({"name":"DB_PASSWORD","value":"«made-up»"})",
           "EnvVar(name=DB_PASSWORD, value=«made-up», valueFrom=null)",
           "- name: DB_PASSWORD\n  value: «made-up»\n- name: TZ",
           "<password>«made up»</password>",
           "<name>fs.s3a.secret.key</name>\n<value>«made-up»</value>",
           R"(<property name="password" value="«made-up»"/>)",
           "next=db%3Fuser%3Detl%26password%3D«made-up»%26ssl%3Dtrue",
           "spark.db.password   «made-up»\nspark.master yarn",
           "aws configure set aws_secret_access_key «MadeUp/0Key1For2A3Test»",
           "login failed with password «madeup42» for etl",
           "the password is «madeup42»",
           "Incorrect API key: «made-up»",
           "password:«made-up»",
           "openssl rsa -passin pass:«made-up» -in key.pem",
           "AccountName=lake;AccountKey={«made;up»}",
           "tool /password:«made-up» /quiet",
           "password <- '«made-up»'",
           "$password = '«made-up»'",
           "ALTER USER etl PASSWORD $$«made up»$$",
           "SELECT id, '«made up»' AS password FROM users",
           "SELECT id FROM users WHERE password IN ('«made-up»')",
           "SET spark.hadoop.fs.s3a.secret.key «made-up»",
           R"(<ns:password type="text">«made-up»</ns:password>)",
           "OPENAI_KEY=«made-up» PARTITION_KEY=day python job.py",
           "docker run -e ANYTHING=«made-up» -e TZ=UTC image",
       })
    check_marked(marked);
}

TEST_CASE("a header loses its credentials, whatever its scheme") {
  for (const std::string marked : {
           "Authorization: ApiKey «made-up»",
           "401 for Authorization: Bearer «madeup» from the gateway",
           "401 for Authorization: «Splunk madeup» from the gateway",
           "401 for Authorization: «made0up» from the gateway",
           "sent Authorization: «AWS4-HMAC-SHA256 Credential=made/up, SignedHeaders=host, Signature=0a1b» twice",
           R"(sent Authorization: Digest «username="etl", response="made-up"»)",
           "curl -H 'Proxy-Authorization: «Custom made up»' https://example.com",
           "{Authorization=[Basic «bWFkZTp1cA==»], Accept=[*/*]}",
           R"({"Authorization": "Token «made-up»"})",
           "sent Cookie: «session=made; other=up» twice",
       })
    check_marked(marked);
}

TEST_CASE("secrets are known by their shapes, and by programs' short options") {
  const std::string filler = "MadeUp0MadeUp0MadeUp0MadeUp0";
  for (const std::string start : {"github_pat_", "ghp_", "glpat-", "sk-", "sk-proj-", "sk-ant-", "sk_live_", "hf_",
                                  "xoxb-", "AIza", "ya29.", "hvs.", "npm_"})
    check_marked(std::string("refused «").append(start).append(filler).append("» twice"));
  for (const std::string marked : {
           "«-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\nbWFkZQ==\n»-----END",
           R"(«-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 1.0\n\nbWFkZQ==\n»-----END)",
           "https://app.example.com/api/run?code=«MadeUp0MadeUp0MadeUp0==»&rows=10",
           "curl -s -u etl:«made-up» https://example.com",
           "mysql -h db -u etl -p«made-up» sales",
           "beeline -n etl -p «made-up» -e 'select 1'",
           "sshpass -p '«made up»' ssh -p 22 host",
           "sqlcmd -S db -U etl -P «made-up»",
           "sqlplus -s etl/«made-up»@db",
       })
    check_marked(marked);
}

TEST_CASE("a plan loses its secret literals, and keeps its brackets and columns") {
  for (const std::string marked : {
           "Filter (password#3 = «abc»)",
           "Filter ((isnotnull(password#3) AND (password#3 = «made up»)) AND (id#1L > 5))",
           "Filter ((password#3 = «made(up») AND (id#1L > 5))",
           "Filter ((api_key#3 <=> «made)up») AND (id#1L > 5))",
           "Filter ((lower(password#3) = «made-up») OR («made-up» = password#3))",
           "Filter StartsWith(password#3, «made-up»)",
           "Filter password#3 IN («made,up»)",
           "Project [id#1L, «made-up» AS password#3]",
           "PushedFilters: [IsNotNull(password), EqualTo(password,«made-up»)], ReadSchema: struct<password:string>",
           "FileScan parquet [token#1,account_key#2] ReadSchema: struct<token:timestamp_ntz,account_key:bi...",
           "Filter (token#3 = concat(a, b#4))",
           "Filter (token#3 = CASE WHEN (a#1 > 0) THEN b#2 END)",
           "Filter ((account_key#4 = ACME-17) AND (pass#6 = 1))",
           "Filter (customer_key#4 = 0a1b2c3d4e5f0a1b2c3d4e5f)",
           "HashAggregate(keys=[a#1], functions=[max(token#2)], output=[a#1, secret#3])",
           "Left keys [1]: [token#3]\nKeys [2]: [password#1, pass#2]",
           "Generate explode(tokens#3), [id#1], false, [token#4]",
           "Project [lower(word#1) AS token#3, word#1 AS password#4]",
           "Scan JDBCRelation(users) [numPartitions=1] [password#1,token#2] PushedFilters: [EqualTo(account_key,42)]",
       })
    check_marked(marked);
}

TEST_CASE("text that only speaks of secrets stays") {
  for (const std::string text : {
           "select primary_key, pass_rate from exams",
           "job.py --partition-key customer_id --passes 3 --sort-key ts --key id",
           "job.py --password-file /etc/db.pw --token-url https://example.com/token --ask-password --verbose",
           "job.py --max-tokens 4096 --tokenizer bert-base --keytab /etc/etl.keytab --secret-scope prod",
           "job.py --password=${DB_PASSWORD} --token {{secrets/prod/token}} --use-token=true",
           "pass=3 fail=0 token_count=123456 max_token=512 auth=KERBEROS",
           "INSERT INTO users (password,email) SELECT token, secret FROM staged",
           "CREATE TABLE t (token STRING, password varchar(20), api_key bigint, PRIMARY KEY (id))",
           "SELECT * FROM t WHERE account_key = 'ACME' AND token IS NOT NULL ORDER BY token DESC",
           R"(df.select("token", "password", "email").withColumn("secret", lit(1)))",
           R"(password = dbutils.secrets.get(scope="prod", key="db"))",
           R"(token = os.environ["TOKEN"])",
           "connect(user=args.user, password=args.password)",
           " |-- password: string (nullable = true)",
           "def connect(password: String, token: Option[String])",
           R"(request.add_header("Authorization", "Bearer " + os.environ.get("API_TOKEN", "")))",
           R"(url = "jdbc:mysql://db/?password=" + password + "&ssl=true")",
           "usage: job <user> <password> <table>",
           "Access denied for user 'etl' (using password: YES)",
           "Unrecognized token 'abc': was expecting a value",
           "Failed to load credentials: Unable to reach the provider",
           "NoCredentialsError: Unable to locate credentials",
           "SecretManager$InvalidToken: token (HDFS_DELEGATION_TOKEN token 12 for etl) is expired",
           "\tat org.apache.hadoop.security.token.Token.renew(Token.java:490)",
           "java.util.NoSuchElementException: key not found: customer_id",
           "Hot key: 0a1b2c3d4e5f0a1b2c3d4e5f",
           "a row is identified by its key",
           "PWD=/home/etl CLASSPATH=$PWD:$PWD/conf",
           "/etc/passwd:/etc/passwd:ro https://auth:8443/token",
           "/data/lake/key=0a1b2c3d4e5f0a1b2c3d4e5f/part-00000-3f2a9c1e-7b4d.snappy.parquet",
           "task-0a1b2c3d4e5f0a1b2c3d4e5f on disk-0a1b2c3d4e5f0a1b2c3d4e5f",
           R"({"url":"http://example.com:8080","owner":"etl@example.com"})",
       })
    check_marked(text);
}

TEST_CASE("an environment variable is hidden unless it is known to be harmless") {
  for (const std::string prefix : {"spark.executorEnv.", "spark.yarn.appMasterEnv.", "spark.kubernetes.driverEnv.",
                                   "spark.emr-serverless.driverEnv.", "spark.hadoop.mapreduce.map.env."}) {
    CAPTURE(prefix);
    for (const std::string name : {"ANYTHING", "DB_PW", "AZURE_OPENAI_KEY", "SENTRY_DSN"}) {
      CHECK(redacted_setting(prefix + name, "made up") == redacted_mark);
      check_marked(std::string("submit --conf ").append(prefix).append(name).append("=«made-up» app.jar"));
    }
    for (const auto& [name, value] : Settings{{"PYTHONPATH", "{{PWD}}/pyspark.zip<CPS>{{PWD}}/py4j-0.10.9-src.zip"},
                                              {"JAVA_HOME", "/usr/lib/jvm/java-17"},
                                              {"OMP_NUM_THREADS", "4"},
                                              {"AWS_REGION", "eu-west-1"},
                                              {"TZ", "UTC"},
                                              {"ANY_SWITCH", "true"}})
      CHECK(redacted_setting(prefix + name, value) == value);
    CHECK(redacted_setting(prefix + "HOOK_PATH", "MadeUp0Key1For2A3Test") == redacted_mark);
  }
  CHECK(redacted_setting("spark.executorEnv.lower_case", "made-up") == redacted_mark);
  CHECK(redacted_setting("spark.executorEnv.HTTPS_PROXY", "http://etl:made-up@proxy") ==
        "http://etl:*********(redacted)@proxy");
  CHECK(redacted_setting("yarn.app.mapreduce.am.env", "TZ=UTC,ANYTHING=made-up") == redacted_mark);
  CHECK(redacted_setting("yarn.app.mapreduce.am.env", "TZ=UTC,LANG=C") == "TZ=UTC,LANG=C");
  check_marked("export ANYTHING=\"«made up»\"\nexport JAVA_HOME=/opt/java");
  check_marked(R"(os.environ["ANYTHING"] = "«made-up»")");
  check_marked(R"(conf.setExecutorEnv("ANYTHING", "«made-up»"))");
}

TEST_CASE("a hidden variable's value leaves other text only if it looks like a secret") {
  Redactor redactor;
  Settings settings = {{"spark.executorEnv.INPUT", "s3a://my-lake/Sales2026"},
                       {"spark.executorEnv.OTHER", "MadeUp0Key1For2A3Test"},
                       {"sun.java.command", "job.py --token MadeUp4Key5For6A7Test"}};
  redactor.redact(settings);
  std::string text = "s3a://my-lake/Sales2026 refused MadeUp0Key1For2A3Test and MadeUp4Key5For6A7Test";
  redactor.redact(text);
  CHECK(text == "s3a://my-lake/Sales2026 refused *********(redacted) and *********(redacted)");
}

TEST_CASE("what the first release left of a secret goes") {
  for (const std::string marked : {
           "job.py --password=«*********(redacted)&made-up»",
           "sent Authorization: «*********(redacted) made0up» twice",
           "OPTIONS (password '«*********(redacted)''made-up»')",
           R"x(password = *********(redacted)"«made up»")x",
           R"(password: *********(redacted) = "«made-up»")",
           R"(val token: *********(redacted)] = Some("«made-up»"))",
           R"(if password =*********(redacted) "«made-up»":)",
           R"x(conf.set("fs.s3a.secret.key", *********(redacted)"«made-up»"))x",
           "Map(password -> «*********(redacted) up», user -> etl)",
       })
    check_marked(marked);
  CHECK(redacted_text("*********(redacted)-Type: 4,ENCRYPTED\n\nbWFkZQ==\n-----END") ==
        "*********(redacted)*********(redacted)-----END");
}

TEST_CASE("any jumble of names and punctuation stays valid UTF-8") {
  const std::vector<std::string> pieces = {"password",   "key",    "token#1", "--pw", "Authorization",
                                           "=",          " = ",    ": ",      " -> ", ",",
                                           " ",          "\n",     "'",       "\"",   "\\",
                                           "(",          ")",      "[",       "]",    "{",
                                           "}",          "<",      ">",       "</",   "&",
                                           ";",          "://",    "@",       "é",    "x1",
                                           "curl -u a:", "eyJ",    " IN ",    " AS ", "|",
                                           "env A",      "Bearer "};
  std::mt19937 random(16);
  int changed = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto left = random() % 12; left > 0; --left) text += pieces[random() % pieces.size()];
    const std::string result = redacted_text(text);
    REQUIRE_MESSAGE(valid_utf8(result) == result, text);
    changed += result == text ? 0 : 1;
  }
  CHECK(changed > 200);
}

}  // namespace skewscope::test
