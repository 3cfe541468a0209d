-- A store as format 1 wrote it. Every later release must open it, so this file never changes.
PRAGMA application_id = 1396788053;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE files (
        job  TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        name TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (job, name)
    );
INSERT INTO "files" VALUES('2f890c91f6d392a6','book.txt',X'E69C9DE381A0E380820AE383ABE382ABE381AFE9A0B7E38184E3819FE380820AE382BDE383A9E381AEE589A3E381A0E380820AE99BAAE381A025700AE382ABE382A4E3818CE69DA5E3819FE380820AE5A38AE3828CE3819FE8A18CE380820AE5A49CE381A0E380820A');
INSERT INTO "files" VALUES('d1d7cc2330e4a95b','next.txt',X'E383ABE382ABE381AFE8B5B0E381A3E3819FE380820A');
CREATE TABLE glossaries (
        id      TEXT NOT NULL PRIMARY KEY,
        name    TEXT NOT NULL UNIQUE,
        updated REAL NOT NULL  -- Like every time here, in seconds since 1970.
    );
INSERT INTO "glossaries" VALUES('2fe3e190caaf975b','系列',1.79821340838158059112e+09);
CREATE TABLE jobs (
        id         TEXT NOT NULL PRIMARY KEY,
        name       TEXT NOT NULL,
        format     TEXT NOT NULL,
        edition    TEXT NOT NULL,  -- A digest of the files, and of the segments read from them.
        codes      TEXT NOT NULL DEFAULT '[]',  -- JSON: patterns for the format's own control codes.
        segments   INTEGER NOT NULL,
        characters INTEGER NOT NULL,
        glossary   TEXT REFERENCES glossaries ON DELETE SET NULL,
        state      TEXT NOT NULL,  -- queued (for a server), running (in a command), paused, cancelled, done, failed.
        message    TEXT NOT NULL DEFAULT '',
        revision   INTEGER NOT NULL DEFAULT 0,  -- Raised whenever work in progress has to be planned again.
        speed      REAL NOT NULL DEFAULT 0,     -- Characters a second.
        heartbeat  REAL NOT NULL DEFAULT 0,     -- When the process that works on it last said so.
        created    REAL NOT NULL,
        updated    REAL NOT NULL,
        recipe     TEXT NOT NULL   -- JSON: encoding, translate_title, guard, terms, protect, before, after.
    );
INSERT INTO "jobs" VALUES('2f890c91f6d392a6','book.txt','text','75f4b9bdbe53262150b06cef4f82522b','[]',7,34,'2fe3e190caaf975b','done','',6,0.0,0.0,1.7982134084379150867e+09,1.79821340867877054216e+09,'{"encoding": null, "translate_title": true, "guard": true, "terms": [["カイ", "凯", ""]], "protect": ["%p"], "before": [["雪", "霧"]], "after": [["。", "！"]]}');
INSERT INTO "jobs" VALUES('d1d7cc2330e4a95b','next.txt','text','b77e6fda5920fcec8d7d056782d4b668','[]',1,7,'2fe3e190caaf975b','paused','',2,0.0,0.0,1.79821340873928642266e+09,1.79821340874424266814e+09,'{"encoding": null, "translate_title": true, "guard": true, "terms": [], "protect": ["%p"], "before": [["雪", "霧"]], "after": [["。", "！"]]}');
CREATE TABLE memory (
        key         BLOB NOT NULL UNIQUE,  -- A digest of the next three columns, which keeps the index small.
        source      TEXT NOT NULL,
        model       TEXT NOT NULL,
        basis       TEXT NOT NULL,
        translation TEXT NOT NULL,         -- Before the `after` rules.
        warnings    TEXT
    );
INSERT INTO "memory" VALUES(X'7A1CF2640258FD45A8772EC28E3F7C06','朝だ。','Sakura-Test|1.0|fp16','','朝偠。',NULL);
INSERT INTO "memory" VALUES(X'510FD0A3BD80226312941DC0D3874D2B','ルカは頷いた。','Sakura-Test|1.0|fp16','7d7c44d2b9c713d9fb8b46a9f00fc2f5','露卡偯頷偄偟。',NULL);
INSERT INTO "memory" VALUES(X'7A72B9BF9E55EAF6793552A941781E0E','ソラの剣だ。','Sakura-Test|1.0|fp16','6a9446633ef7ef30ebad7d31653c04f3','是天空之剑。','[["term", "ソラ is not translated as 索拉."]]');
INSERT INTO "memory" VALUES(X'31B2337FAD50A20CD1406520CD349DEF','雪だ%p','Sakura-Test|1.0|fp16','a066cf66b46ded8be391b5e957cd78c5','霧偠%p',NULL);
INSERT INTO "memory" VALUES(X'E86FBB16834FE1AA15C89D7B3B492CEF','カイが来た。','Sakura-Test|1.0|fp16','5384bb37247cb8e45c6ebf427f6ae56d','凯偌来偟。',NULL);
INSERT INTO "memory" VALUES(X'D210EABBE8CD7F6D509D7844AE470706','夜だ。','Sakura-Test|1.0|fp16','','夜偠。',NULL);
INSERT INTO "memory" VALUES(X'7A0896D60EEB31F01290EFB5CBBC1EBF','消える行。','Sakura-Test|1.0|fp16','','消偈傋行。',NULL);
CREATE TABLE outputs (  -- What commands wrote, to notice a file that the user has changed since.
        path        TEXT NOT NULL PRIMARY KEY,
        job         TEXT REFERENCES jobs ON DELETE SET NULL,
        digest      TEXT NOT NULL,
        bilingual   INTEGER NOT NULL,
        traditional INTEGER NOT NULL
    );
INSERT INTO "outputs" VALUES('/books/book_translated.txt','2f890c91f6d392a6','2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881',0,0);
CREATE TABLE segments (
        job         TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        position    INTEGER NOT NULL,
        source      TEXT NOT NULL,
        place       TEXT NOT NULL,
        kind        TEXT NOT NULL,
        speaker     TEXT NOT NULL,
        state       TEXT NOT NULL DEFAULT 'due',  -- due, done, failed, or kept as in the source.
        translation TEXT,  -- The model's. An outdated one stays until its successor comes.
        warnings    TEXT,  -- JSON: [[kind, message], ...], or NULL for none.
        model       TEXT,
        basis       TEXT,  -- A digest of the terms and rules that shaped the translation.
        edit        TEXT,  -- The user's, which outranks the model's.
        PRIMARY KEY (job, position)
    );
INSERT INTO "segments" VALUES('2f890c91f6d392a6',0,'朝だ。','line 1','text','','done','朝偠！',NULL,'Sakura-Test|1.0|fp16','7892f1b16062d8ad47f4c3b3bcc9a7e7',NULL);
INSERT INTO "segments" VALUES('2f890c91f6d392a6',1,'ルカは頷いた。','line 2','text','','done','露卡偯頷偄偟！',NULL,'Sakura-Test|1.0|fp16','8c6bc6f4d0381beb84d09b19b20e5900',NULL);
INSERT INTO "segments" VALUES('2f890c91f6d392a6',2,'ソラの剣だ。','line 3','text','','done','是天空之剑！','[["term", "ソラ is not translated as 索拉."]]','Sakura-Test|1.0|fp16','838b2a0c4d2394208d01ab7bbfafbc2d',NULL);
INSERT INTO "segments" VALUES('2f890c91f6d392a6',3,'雪だ%p','line 4','text','','done','霧偠%p',NULL,'Sakura-Test|1.0|fp16','eecfaca6ce7b7f305889c4e2927ae46a',NULL);
INSERT INTO "segments" VALUES('2f890c91f6d392a6',4,'カイが来た。','line 5','text','','done','凯偌来偟！',NULL,'Sakura-Test|1.0|fp16','e573ee70d400f99c31ecfea4afca3a74',NULL);
INSERT INTO "segments" VALUES('2f890c91f6d392a6',5,'壊れた行。','line 6','text','','failed',NULL,'[["failed", "No."]]','Sakura-Test|1.0|fp16','7892f1b16062d8ad47f4c3b3bcc9a7e7',NULL);
INSERT INTO "segments" VALUES('2f890c91f6d392a6',6,'夜だ。','line 7','text','','done','夜偠！',NULL,'Sakura-Test|1.0|fp16','7892f1b16062d8ad47f4c3b3bcc9a7e7','入夜了。');
INSERT INTO "segments" VALUES('d1d7cc2330e4a95b',0,'ルカは走った。','line 1','text','','due',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE stray_edits (  -- Edits of lines that the present edition lacks, in case they return.
        job       TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
        preceding TEXT NOT NULL,
        source    TEXT NOT NULL,
        following TEXT NOT NULL,
        edit      TEXT NOT NULL
    );
INSERT INTO "stray_edits" VALUES('2f890c91f6d392a6','夜だ。','消える行。','','消失的行。');
CREATE TABLE terms (
        glossary TEXT NOT NULL REFERENCES glossaries ON DELETE CASCADE,
        position INTEGER NOT NULL,
        source   TEXT NOT NULL,
        target   TEXT NOT NULL,  -- Empty until it is decided.
        note     TEXT NOT NULL,
        PRIMARY KEY (glossary, position)
    );
INSERT INTO "terms" VALUES('2fe3e190caaf975b',0,'ルカ','露卡','主角');
INSERT INTO "terms" VALUES('2fe3e190caaf975b',1,'ソラ','索拉','');
INSERT INTO "terms" VALUES('2fe3e190caaf975b',2,'ミナ','','');
CREATE INDEX due_segments ON segments (job, position) WHERE state = 'due' AND edit IS NULL;
CREATE INDEX doubtful_segments ON segments (job, position) WHERE warnings IS NOT NULL AND edit IS NULL;
CREATE INDEX edited_segments ON segments (job, position) WHERE edit IS NOT NULL;
COMMIT;
