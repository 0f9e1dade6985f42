/* A recording is a child process, "stap --format=json --kprobe=...", whose output is read here. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stap-rules.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_BYTES 65536

enum phase { PREPARING, RUNNING, FINISHED };

struct bytes {
  char* data; /* NULL, or followed by a NUL. */
  size_t length;
};

struct stap_recording {
  stap_event_callback callback;
  void* data;
  char** words; /* Ends in NULL. */
  size_t word_count, rule_count;

  enum phase phase;
  pid_t stap;
  int output, errors; /* A pipe, and a file in memory, which stap can never find full. */
  off_t errors_read;
  struct bytes unread, messages;
  bool saw_start, saw_end, has_failed;
  uint64_t lost;
};

static char* stap_path;

/* At load time, as the library's own path may be relative to a folder that the program then leaves. */
__attribute__((constructor)) static void find_stap(void) {
  Dl_info self;
  char* library = dladdr(&stap_path, &self) ? realpath(self.dli_fname, NULL) : NULL;
  if (!library) return;
  *strrchr(library, '/') = '\0';
  if (asprintf(&stap_path, "%s/../bin/stap", library) < 0) stap_path = NULL;
  free(library);
}

__attribute__((destructor)) static void forget_stap(void) {
  free(stap_path);
}

static bool append(struct bytes* bytes, const char* more, size_t length) {
  char* data = realloc(bytes->data, bytes->length + length + 1);
  if (!data) return false;
  memcpy(data + bytes->length, more, length);
  bytes->data = data;
  bytes->length += length;
  data[bytes->length] = '\0';
  return true;
}

__attribute__((format(printf, 2, 3))) static void say(struct stap_recording* recording, const char* format, ...) {
  va_list arguments;
  char* line;
  va_start(arguments, format);
  const int length = vasprintf(&line, format, arguments);
  va_end(arguments);
  if (length < 0) return;
  append(&recording->messages, line, length);
  free(line);
}

static enum stap_recording_status fail(struct stap_recording* recording, const char* action, int cause) {
  say(recording, "ERROR: cannot %s: %s\n", action, strerror(cause));
  recording->has_failed = true;
  return STAP_RECORDING_STATUS_ERROR;
}

/* Preparing */

enum stap_recording_status stap_recording_add_option(struct stap_recording* recording, const char* word) {
  if (!recording || !word || recording->phase != PREPARING) return STAP_RECORDING_STATUS_INVALID;
  if (strncmp(word, "-o", strlen("-o")) == 0 || strncmp(word, "--format", strlen("--format")) == 0) {
    say(recording, "ERROR: '%s' would take the events away from the callback\n", word);
    return STAP_RECORDING_STATUS_INVALID;
  }
  char** words = reallocarray(recording->words, recording->word_count + 2, sizeof *words);
  if (!words) return fail(recording, "keep an option", ENOMEM);
  recording->words = words;
  words[recording->word_count] = strdup(word);
  if (!words[recording->word_count]) return fail(recording, "keep an option", ENOMEM);
  words[++recording->word_count] = NULL;
  return STAP_RECORDING_STATUS_OK;
}

struct stap_recording* stap_recording_create(stap_event_callback callback, void* data) {
  struct stap_recording* recording = callback ? malloc(sizeof *recording) : NULL;
  if (!recording) return NULL;
  *recording = (struct stap_recording){.callback = callback, .data = data, .output = -1, .errors = -1};
  return recording;
}

enum stap_recording_status stap_recording_add_rule(struct stap_recording* recording,
                                                   const struct stap_event_rule* rule) {
  const struct stap_kernel_probe_location* location;
  const char* name;
  if (!recording || stap_event_rule_kernel_kprobe_get_location(rule, &location) != STAP_EVENT_RULE_STATUS_OK ||
      stap_event_rule_kernel_kprobe_get_event_name(rule, &name) != STAP_EVENT_RULE_STATUS_OK) {
    return STAP_RECORDING_STATUS_INVALID;
  }
  const char* symbol = stap_kernel_probe_location_symbol_get_name(location);
  /* On stap's command line, this would end the event's name. stap judges the rest of the symbol. */
  if (symbol && strchr(symbol, '=')) {
    say(recording, "ERROR: '%s' cannot be the name of a kernel symbol\n", symbol);
    return STAP_RECORDING_STATUS_INVALID;
  }
  uint64_t number = 0;
  if (symbol) {
    stap_kernel_probe_location_symbol_get_offset(location, &number);
  } else {
    stap_kernel_probe_location_address_get_address(location, &number);
  }
  char* word;
  if (asprintf(&word, "--kprobe=%s=%s%s0x%" PRIx64, name, symbol ? symbol : "", symbol ? "+" : "", number) < 0) {
    return fail(recording, "keep a rule", ENOMEM);
  }
  const enum stap_recording_status status = stap_recording_add_option(recording, word);
  recording->rule_count += status == STAP_RECORDING_STATUS_OK;
  free(word);
  return status;
}

/* Returns 0 or an errno. stap gets a process group of its own, so that the program decides what Ctrl-C does. */
static int spawn_stap(struct stap_recording* recording, int output) {
  char** words = calloc(recording->word_count + 3, sizeof *words);
  if (!words) return ENOMEM;
  words[0] = stap_path;
  words[1] = "--format=json";
  memcpy(words + 2, recording->words, recording->word_count * sizeof *words);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, recording->errors, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int cause = posix_spawn(&recording->stap, stap_path, &files, &attributes, words, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  free(words);
  return cause;
}

/* Reading */

static const char* text_of(const json_t* record, const char* key) {
  const char* text = json_string_value(json_object_get(record, key));
  return text ? text : "";
}

static json_int_t number_of(const json_t* record, const char* key) {
  return json_integer_value(json_object_get(record, key));
}

static void deliver_event(const struct stap_recording* recording, const json_t* record) {
  const struct stap_event event = {.name = text_of(record, "name"),
                                   .process = text_of(record, "process"),
                                   .time = number_of(record, "time"),
                                   .address = strtoull(text_of(record, "address"), NULL, 16),
                                   .cpu = (uint32_t)number_of(record, "cpu"),
                                   .pid = (int32_t)number_of(record, "pid"),
                                   .tid = (int32_t)number_of(record, "tid")};
  if (recording->callback) recording->callback(&event, recording->data);
}

static void take_line(struct stap_recording* recording, const char* line, size_t length) {
  json_t* record = json_loadb(line, length, JSON_ALLOW_NUL, NULL);
  const char* type = text_of(record, "type");
  if (strcmp(type, "event") == 0) deliver_event(recording, record);
  if (strcmp(type, "lost") == 0) recording->lost += number_of(record, "count");
  if (strcmp(type, "start") == 0) recording->saw_start = true;
  if (strcmp(type, "end") == 0) recording->saw_end = true;
  if (!record && !recording->has_failed) fail(recording, "read stap's output", EBADMSG);
  json_decref(record);
}

static void take_lines(struct stap_recording* recording) {
  struct bytes* unread = &recording->unread;
  char* start = unread->data;
  char* const end = unread->data + unread->length;
  for (char* newline; (newline = memchr(start, '\n', end - start)); start = newline + 1) {
    take_line(recording, start, newline - start);
  }
  unread->length = end - start;
  memmove(unread->data, start, unread->length);
}

static void collect_messages(struct stap_recording* recording) {
  char piece[BUFSIZ];
  ssize_t count;
  while ((count = pread(recording->errors, piece, sizeof piece, recording->errors_read)) > 0) {
    append(&recording->messages, piece, count);
    recording->errors_read += count;
  }
}

static void close_files(struct stap_recording* recording) {
  if (recording->output >= 0) close(recording->output);
  if (recording->errors >= 0) close(recording->errors);
  recording->output = recording->errors = -1;
  recording->phase = FINISHED;
}

static void finish(struct stap_recording* recording) {
  close(recording->output);
  recording->output = -1;
  /* The status stays 0 if the program reaps its children itself. */
  int status = 0;
  while (waitpid(recording->stap, &status, 0) < 0 && errno == EINTR) continue;
  if (status != 0 || !recording->saw_end) recording->has_failed = true;
  collect_messages(recording);
  if (WIFSIGNALED(status)) say(recording, "ERROR: stap was killed by signal %d\n", WTERMSIG(status));
  close_files(recording);
}

static void read_once(struct stap_recording* recording, int milliseconds) {
  struct pollfd wait = {recording->output, POLLIN, 0};
  if (poll(&wait, 1, milliseconds) <= 0) return;
  char* piece = malloc(READ_BYTES);
  const ssize_t count = piece ? read(recording->output, piece, READ_BYTES) : -1;
  if (count > 0 && append(&recording->unread, piece, count)) {
    take_lines(recording);
    collect_messages(recording);
  } else if (count == 0 || errno != EINTR) {
    if (count != 0) fail(recording, "read stap's output", errno);
    finish(recording);
  }
  free(piece);
}

/* Running */

enum stap_recording_status stap_recording_start(struct stap_recording* recording) {
  if (!recording || recording->phase != PREPARING || recording->rule_count == 0) return STAP_RECORDING_STATUS_INVALID;
  int ends[2] = {-1, -1};
  int cause = stap_path ? 0 : ENOENT;
  if (!cause && pipe2(ends, O_CLOEXEC) != 0) cause = errno;
  if (!cause && (recording->errors = memfd_create("stap-messages", MFD_CLOEXEC)) < 0) cause = errno;
  if (!cause) cause = spawn_stap(recording, ends[1]);
  recording->output = ends[0];
  if (ends[1] >= 0) close(ends[1]);
  if (cause) {
    close_files(recording);
    return fail(recording, "run bin/stap, which belongs beside the folder of libstap-rules", cause);
  }
  recording->phase = RUNNING;
  while (recording->phase == RUNNING && !recording->saw_start) read_once(recording, -1);
  return recording->saw_start ? STAP_RECORDING_STATUS_OK : STAP_RECORDING_STATUS_ERROR;
}

enum stap_recording_status stap_recording_receive(struct stap_recording* recording, int milliseconds) {
  if (!recording || recording->phase == PREPARING) return STAP_RECORDING_STATUS_INVALID;
  if (recording->phase == RUNNING) read_once(recording, milliseconds);
  if (recording->phase == RUNNING) return STAP_RECORDING_STATUS_OK;
  return recording->has_failed ? STAP_RECORDING_STATUS_ERROR : STAP_RECORDING_STATUS_ENDED;
}

enum stap_recording_status stap_recording_stop(struct stap_recording* recording) {
  if (!recording || recording->phase == PREPARING) return STAP_RECORDING_STATUS_INVALID;
  /* A stap that has closed its output may have been reaped, and its number given to another process. */
  struct pollfd state = {recording->output, 0, 0};
  if (recording->phase == RUNNING && poll(&state, 1, 0) <= 0) kill(recording->stap, SIGTERM);
  while (recording->phase == RUNNING) read_once(recording, -1);
  return recording->has_failed ? STAP_RECORDING_STATUS_ERROR : STAP_RECORDING_STATUS_OK;
}

int stap_recording_get_descriptor(const struct stap_recording* recording) {
  return recording ? recording->output : -1;
}

uint64_t stap_recording_get_lost_count(const struct stap_recording* recording) {
  return recording ? recording->lost : 0;
}

const char* stap_recording_get_messages(const struct stap_recording* recording) {
  return recording && recording->messages.data ? recording->messages.data : "";
}

void stap_recording_destroy(struct stap_recording* recording) {
  if (!recording) return;
  recording->callback = NULL;
  stap_recording_stop(recording);
  for (size_t i = 0; i < recording->word_count; i++) free(recording->words[i]);
  free(recording->words);
  free(recording->unread.data);
  free(recording->messages.data);
  free(recording);
}
