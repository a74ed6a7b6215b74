#include "tests/server/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "analyzer/model/text.h"

namespace skewscope::test {
namespace {

std::vector<std::string> serve_command(const std::filesystem::path& db, const std::vector<std::string>& more) {
  std::vector<std::string> command = {executable(), "serve", "--db", db, "--port", "0"};
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

std::uint16_t announced_port(const Process& process) {
  constexpr std::string_view announcement = "Skewscope is at ";
  wait_until("the service to start",
             [&] { return contains(process.output(), announcement) || contains(process.output(), "skewscope: "); });
  const std::string output = process.output();
  const std::size_t start = output.find(announcement);
  if (start == std::string::npos) throw std::runtime_error(output);
  return port_of(output.substr(start, output.find('\n', start) - start));
}

}  // namespace

Process::Process(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, folder_.write("output", "").c_str(), O_WRONLY | O_APPEND,
                                   0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  const int error = posix_spawnp(&pid_, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());
}

Process::~Process() {
  if (pid_ != 0) stop(SIGKILL);
}

std::string Process::output() const { return read_file(folder_.path() / "output"); }

int Process::wait() {
  int status = 0;
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int Process::stop(int signal) {
  if (pid_ != 0) ::kill(pid_, signal);
  return wait();
}

ServeProcess::ServeProcess(const std::filesystem::path& db, const std::vector<std::string>& more)
    : Process(serve_command(db, more)), Client(announced_port(*this)) {}

Finished run_executable(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), executable());
  Process process(std::move(arguments));
  const int status = process.wait();
  return {status, process.output()};
}

}  // namespace skewscope::test
