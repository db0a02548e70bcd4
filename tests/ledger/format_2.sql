-- A dump of a ledger that kagglebot 0.2.0 wrote, on made-up data.
BEGIN TRANSACTION;
CREATE TABLE runs (
            id INTEGER PRIMARY KEY,
            competition TEXT NOT NULL,
            time TEXT NOT NULL,
            recipe TEXT NOT NULL,
            seed INTEGER NOT NULL,
            data_hash TEXT NOT NULL,
            device TEXT NOT NULL,
            metric TEXT NOT NULL,
            combiner TEXT NOT NULL,
            validation_score REAL NOT NULL,
            validation_noise REAL NOT NULL,
            seconds REAL NOT NULL,
            file TEXT NOT NULL,
            file_hash TEXT NOT NULL,
            details TEXT NOT NULL
        , waiting TEXT);
INSERT INTO "runs" VALUES(1,'toy','2027-01-04T18:09:56.440+00:00','middling',0,'a9e9c83816966c4eb1bc87c1a1cf3009ad8e47abc90c5bbc29dea87ec6be4cc0','cpu','accuracy','stack',8.78333333333333299286e-01,1.51708027706176831056e-02,1.23,'submissions/toy/20270104-180956-middling-ef4ebc1a.csv','ef4ebc1ab20955bb99915a2964ee78d7357e7a4aca2d877e5a49ab2efc400fd8','{"members": [{"name": "linear", "model": "linear", "validation_score": 0.875, "seconds": 0.13, "device": "cpu", "folds": [0, 1, 2, 3, 4], "weight": 1.2278313292466754, "seed": 1356885784, "params": {"extra_rows": "train", "code": null, "steps": 20, "penalty": 10.0, "features": "plain"}, "jobs": [{"device": "cpu", "seconds": 0.008269733999895834, "cut_at": null}, {"device": "cpu", "seconds": 0.011493932999655954, "cut_at": null}, {"device": "cpu", "seconds": 0.014275687000008475, "cut_at": null}, {"device": "cpu", "seconds": 0.004136348999963957, "cut_at": null}, {"device": "cpu", "seconds": 0.009720437999931164, "cut_at": null}, {"device": "cpu", "seconds": 0.011130260999834718, "cut_at": null}], "reused": false, "searched": false}], "left_out": {}, "combiners": {"single": 0.875, "majority": 0.875, "weighted": 0.875, "blend": 0.875, "stack": 0.8883333333333333}, "validation_rows": 600, "validation_folds": [0, 1, 2, 3, 4], "audit_rows": 0, "budget": 600.0, "versions": {"kagglebot": "0.2.0", "python": "3.11.7", "numpy": "2.4.6", "pandas": "3.1.2", "sklearn": "1.9.1"}}',NULL);
INSERT INTO "runs" VALUES(2,'toy','2027-01-04T18:09:56.596+00:00','weak',0,'a9e9c83816966c4eb1bc87c1a1cf3009ad8e47abc90c5bbc29dea87ec6be4cc0','cpu','accuracy','stack',0.565,2.17072269924950024544e-02,0.11,'submissions/toy/20270104-180956-weak-53e668ec.csv','53e668ec984c1b13911a1c8a44e973350be40069d20ddaebfac20a0d952dc2e3','{"members": [{"name": "linear", "model": "linear", "validation_score": 0.3983333333333333, "seconds": 0.06, "device": "cpu", "folds": [0, 1, 2, 3, 4], "weight": 1.2624889073461452, "seed": 1356885784, "params": {"extra_rows": "train", "code": null, "steps": 20, "penalty": 3000.0, "features": "plain"}, "jobs": [{"device": "cpu", "seconds": 0.008547719000034704, "cut_at": null}, {"device": "cpu", "seconds": 0.007416241000100854, "cut_at": null}, {"device": "cpu", "seconds": 0.0036256970001886657, "cut_at": null}, {"device": "cpu", "seconds": 0.00791709900022397, "cut_at": null}, {"device": "cpu", "seconds": 0.007856096999603324, "cut_at": null}, {"device": "cpu", "seconds": 0.009833456000251317, "cut_at": null}], "reused": false, "searched": false}], "left_out": {}, "combiners": {"single": 0.3983333333333333, "majority": 0.3983333333333333, "weighted": 0.3983333333333333, "blend": 0.3983333333333333, "stack": 0.565}, "validation_rows": 600, "validation_folds": [0, 1, 2, 3, 4], "audit_rows": 0, "budget": 600.0, "versions": {"kagglebot": "0.2.0", "python": "3.11.7", "numpy": "2.4.6", "pandas": "3.1.2", "sklearn": "1.9.1"}}',NULL);
INSERT INTO "runs" VALUES(3,'toy','2027-01-04T18:09:56.739+00:00','good',0,'a9e9c83816966c4eb1bc87c1a1cf3009ad8e47abc90c5bbc29dea87ec6be4cc0','cpu','accuracy','blend',9.51666666666666660745e-01,0.00935004661205012,0.12,'submissions/toy/20270104-180956-good-40df3892.csv','40df389220c306e3624a9a60286a721be8753b95ad6e454211a24c60ea40bb46','{"members": [{"name": "linear", "model": "linear", "validation_score": 0.9516666666666667, "seconds": 0.07, "device": "cpu", "folds": [0, 1, 2, 3, 4], "weight": 1.0, "seed": 1356885784, "params": {"extra_rows": "train", "code": null, "steps": 20, "penalty": 1.0, "features": "plain"}, "jobs": [{"device": "cpu", "seconds": 0.00957797599994592, "cut_at": null}, {"device": "cpu", "seconds": 0.004554633999759972, "cut_at": null}, {"device": "cpu", "seconds": 0.0055853700000625395, "cut_at": null}, {"device": "cpu", "seconds": 0.00831329899983757, "cut_at": null}, {"device": "cpu", "seconds": 0.00491636299966558, "cut_at": null}, {"device": "cpu", "seconds": 0.004344709999713814, "cut_at": null}], "reused": false, "searched": false}], "left_out": {}, "combiners": {"single": 0.9516666666666667, "majority": 0.9516666666666667, "weighted": 0.9516666666666667, "blend": 0.9516666666666667, "stack": 0.9533333333333334}, "validation_rows": 600, "validation_folds": [0, 1, 2, 3, 4], "audit_rows": 0, "budget": 600.0, "versions": {"kagglebot": "0.2.0", "python": "3.11.7", "numpy": "2.4.6", "pandas": "3.1.2", "sklearn": "1.9.1"}}',NULL);
CREATE TABLE submissions (
            id INTEGER PRIMARY KEY,
            competition TEXT NOT NULL,
            time TEXT NOT NULL,
            run_id INTEGER REFERENCES runs (id),
            file TEXT NOT NULL,
            file_hash TEXT NOT NULL,
            description TEXT NOT NULL,
            status TEXT NOT NULL,
            ref INTEGER,
            error TEXT,
            public_score REAL,
            private_score REAL,
            rank INTEGER,
            teams INTEGER
        , submitted_by TEXT);
INSERT INTO "submissions" VALUES(1,'toy','2027-01-04T18:09:56.454+00:00',1,'submissions/toy/20270104-180956-middling-ef4ebc1a.csv','ef4ebc1ab20955bb99915a2964ee78d7357e7a4aca2d877e5a49ab2efc400fd8','kagglebot middling, stack, validation 0.878333 on 626501bb [kb-e291ed1b4de2]','complete',1001,NULL,0.85667,NULL,4,5,'made-up-user');
INSERT INTO "submissions" VALUES(2,'toy','2027-01-04T18:09:56.754+00:00',3,'submissions/toy/20270104-180956-good-40df3892.csv','40df389220c306e3624a9a60286a721be8753b95ad6e454211a24c60ea40bb46','kagglebot good, blend, validation 0.951667 on 626501bb [kb-906e0d22f178]','complete',1002,NULL,0.95667,NULL,3,5,NULL);
CREATE INDEX runs_by_file ON runs (competition, file_hash);
CREATE INDEX submissions_by_run ON submissions (run_id);
COMMIT;
PRAGMA user_version = 2;
