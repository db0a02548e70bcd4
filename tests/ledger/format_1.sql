-- A dump of a ledger that kagglebot 0.1.0 wrote, on made-up data.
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
        );
INSERT INTO "runs" VALUES(1,'toy','2027-01-04T14:37:05.273+00:00','good',0,'b7b8348f086ada243c6b5c4d883d321c7d6ca88d2fe39804ec8e0d5223e8c6bb','cpu','accuracy','blend',0.92,1.80110119572481908178e-02,2.01,'submissions/toy/20270104-143705-good-473aa8c7.csv','473aa8c7c1b901305fd7e858538efef82c1e50dd52f99ae573e85949d117e737','{"members": [{"name": "linear", "model": "linear", "validation_score": 0.92, "seconds": 0.22, "device": "cpu", "folds": [0, 1, 2, 3, 4], "weight": 1.0, "seed": 1356885784, "params": {"steps": 200, "penalty": 1.0, "features": "plain"}, "jobs": [{"device": "cpu", "seconds": 0.02935341899865307, "cut_at": null}, {"device": "cpu", "seconds": 0.028955343999768957, "cut_at": null}, {"device": "cpu", "seconds": 0.0279935429989564, "cut_at": null}, {"device": "cpu", "seconds": 0.029887347998737823, "cut_at": null}, {"device": "cpu", "seconds": 0.014127365999229369, "cut_at": null}, {"device": "cpu", "seconds": 0.011954227000387618, "cut_at": null}]}], "left_out": {}, "combiners": {"single": 0.92, "majority": 0.92, "weighted": 0.92, "blend": 0.92}, "validation_rows": 200, "validation_folds": [0, 1, 2, 3, 4], "budget": 600.0, "versions": {"kagglebot": "0.1.0", "python": "3.11.7", "numpy": "2.4.6", "pandas": "3.1.2", "sklearn": "1.9.1"}}');
INSERT INTO "runs" VALUES(2,'toy','2027-01-04T14:37:07.343+00:00','weak',0,'b7b8348f086ada243c6b5c4d883d321c7d6ca88d2fe39804ec8e0d5223e8c6bb','cpu','accuracy','blend',0.36,3.24750124985597049542e-02,1.76,'submissions/toy/20270104-143707-weak-c1bf680d.csv','c1bf680dc4bdc5f94888a29215dcefcca95e3974bce2634f551f29c11ed392bf','{"members": [{"name": "linear", "model": "linear", "validation_score": 0.36, "seconds": 0.18, "device": "cpu", "folds": [0, 1, 2, 3, 4], "weight": 1.0, "seed": 1356885784, "params": {"steps": 200, "penalty": 3000.0, "features": "plain"}, "jobs": [{"device": "cpu", "seconds": 0.014841283000350813, "cut_at": null}, {"device": "cpu", "seconds": 0.017118084000685485, "cut_at": null}, {"device": "cpu", "seconds": 0.027303100001518033, "cut_at": null}, {"device": "cpu", "seconds": 0.02755622499898891, "cut_at": null}, {"device": "cpu", "seconds": 0.01590400200075237, "cut_at": null}, {"device": "cpu", "seconds": 0.01945583999986411, "cut_at": null}]}], "left_out": {}, "combiners": {"single": 0.36, "majority": 0.36, "weighted": 0.36, "blend": 0.36}, "validation_rows": 200, "validation_folds": [0, 1, 2, 3, 4], "budget": 600.0, "versions": {"kagglebot": "0.1.0", "python": "3.11.7", "numpy": "2.4.6", "pandas": "3.1.2", "sklearn": "1.9.1"}}');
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
        );
INSERT INTO "submissions" VALUES(1,'toy','2027-01-04T14:37:05.278+00:00',1,'submissions/toy/20270104-143705-good-473aa8c7.csv','473aa8c7c1b901305fd7e858538efef82c1e50dd52f99ae573e85949d117e737','kagglebot good, blend, validation 0.92000 [kb-9da9f277e4df]','complete',1001,NULL,0.91,NULL,3,5);
INSERT INTO "submissions" VALUES(2,'toy','2027-01-04T14:37:08.186+00:00',NULL,'mine.csv','0dc4ace4cbd6b8650f9abb5fd4b6fc57829712ed41ae8dc5c7472270bdc750d2','kagglebot submit mine.csv [kb-412e1703c686]','complete',1002,NULL,1.0,NULL,1,5);
CREATE INDEX runs_by_file ON runs (competition, file_hash);
CREATE INDEX submissions_by_run ON submissions (run_id);
COMMIT;
PRAGMA user_version = 1;
