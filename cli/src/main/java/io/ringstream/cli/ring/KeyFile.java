package io.ringstream.cli.ring;

import io.ringstream.cli.console.CommandException;
import io.ringstream.cli.console.FileErrors;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;

/** A file with one key per line. Blank lines, surrounding whitespace and byte-order marks are ignored. */
record KeyFile(Path path) implements KeySource {
    static final int MAX_LINE_CHARS = 65_536;

    @Override
    public void forEach(Consumer<String> action) {
        boolean empty = true;
        try (Reader in = Files.newBufferedReader(path)) {
            StringBuilder line = new StringBuilder();
            for (boolean hasMore = true; hasMore; line.setLength(0)) {
                hasMore = readLine(in, line);
                String key = line.toString().strip();
                if (!key.isEmpty()) {
                    action.accept(key);
                    empty = false;
                }
            }
        } catch (NoSuchFileException e) {
            throw createReadException(FileErrors.describeCause(e) + ". Specify a file, or a range such as 1..25");
        } catch (IOException e) {
            throw createReadException(FileErrors.describeCause(e));
        }
        if (empty) {
            throw createReadException("it contains no keys. Put one key on each line");
        }
    }

    /** Returns false at the end of the file. Unlike {@code BufferedReader.readLine}, it limits the line length. */
    private boolean readLine(Reader in, StringBuilder line) throws IOException {
        int c;
        while ((c = in.read()) >= 0 && c != '\n' && c != '\r') {
            if (c == 0) {
                // A NUL indicates UTF-16 without a byte-order mark, which can also be valid UTF-8.
                throw createReadException(FileErrors.NOT_UTF_8);
            }
            if (line.length() == MAX_LINE_CHARS) {
                throw createReadException(
                        "a line has more than " + MAX_LINE_CHARS + " characters. Put one key on each line");
            }
            if (c != '\uFEFF' || !line.isEmpty()) {
                line.append((char) c);
            }
        }
        return c >= 0;
    }

    private CommandException createReadException(String cause) {
        return new CommandException("Cannot read keys from " + path + ": " + cause);
    }
}
