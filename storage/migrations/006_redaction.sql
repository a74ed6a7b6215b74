-- The redaction_revision that all stored text has been through. See storage/stored_secrets.h.
CREATE TABLE redaction (revision INTEGER NOT NULL) STRICT;
INSERT INTO redaction VALUES (0);
