/* The git.exe of scripts/check-windows. It has git_server.py run the host's git.
 *
 * Each message is a 32-bit length and that many bytes. The request is the working directory, the
 * environment and the arguments, in UTF-16, and stdin. The reply is stdout, stderr, the exit code.
 */
#include <winsock2.h>
#include <windows.h>
#include <stdlib.h>
#include <wchar.h>

static SOCKET connection;

static void send_message(const void *data, int size) {
    send(connection, (const char *)&size, sizeof size, 0);
    send(connection, data, size, 0);
}

static void receive_bytes(void *data, int size) {
    for (int offset = 0, count; offset < size; offset += count)
        if ((count = recv(connection, (char *)data + offset, size - offset, 0)) <= 0) exit(128);
}

static void send_stdin(void) {
    HANDLE handle = GetStdHandle(STD_INPUT_HANDLE);
    enum { CHUNK_BYTES = 65536 };
    char *data = NULL;
    DWORD size = 0, count = 0;
    if (GetFileType(handle) != FILE_TYPE_CHAR) {
        do data = realloc(data, (size += count) + CHUNK_BYTES);
        while (ReadFile(handle, data + size, CHUNK_BYTES, &count, NULL) && count);
    }
    send_message(data, size);
}

static void receive_stream(DWORD stream) {
    int size;
    DWORD count;
    receive_bytes(&size, sizeof size);
    char *data = malloc(size + 1);
    receive_bytes(data, size);
    if (size) WriteFile(GetStdHandle(stream), data, size, &count, NULL);
}

int wmain(int argc, wchar_t **argv) {
    WSADATA winsock;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(SERVER_PORT)};
    int is_enabled = 1, exit_code;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    WSAStartup(MAKEWORD(2, 2), &winsock);
    connection = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0, 0);
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, (const char *)&is_enabled, sizeof is_enabled);
    if (connect(connection, (struct sockaddr *)&address, sizeof address)) return 128;

    wchar_t *directory = _wgetcwd(NULL, 0), *environment = GetEnvironmentStringsW(), *end;
    for (end = environment; *end; end += wcslen(end) + 1) {}
    send(connection, "G", 1, 0);
    send_message(directory, wcslen(directory) * sizeof(wchar_t));
    send_message(environment, (end - environment) * sizeof(wchar_t));
    send(connection, (const char *)&argc, sizeof argc, 0);
    for (int index = 0; index < argc; index++)
        send_message(argv[index], wcslen(argv[index]) * sizeof(wchar_t));
    send_stdin();

    receive_stream(STD_OUTPUT_HANDLE);
    receive_stream(STD_ERROR_HANDLE);
    receive_bytes(&exit_code, sizeof exit_code);
    return exit_code;
}
