libspec_a_SOURCES += \
	spec/detect/credential_content.c \
	spec/detect/credential_files.c spec/detect/credential_files.h \
	spec/detect/draft_name.c spec/detect/draft_name.h \
	spec/detect/git_config.c spec/detect/git_config.h \
	spec/detect/path_glob.c spec/detect/path_glob.h \
	spec/detect/protected_files.c spec/detect/protected_files.h \
	spec/detect/secret_name.c spec/detect/secret_name.h \
	spec/detect/token.c spec/detect/token.h
