package io.ringstream.cli.console;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** Error messages for I/O exceptions, whose own message is often only a path or a number. */
public final class FileErrors {
    /** The message for input that is not valid UTF-8. */
    public static final String NOT_UTF_8 = "it is not UTF-8 text. Save it as UTF-8";

    private FileErrors() {}

    /**
     * Describes an I/O error without naming the file.
     *
     * @param failure the exception to describe
     * @return a clause to append to an error message
     */
    public static String describeCause(IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return "no such file or directory";
        }
        if (failure instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (failure instanceof CharacterCodingException) {
            return NOT_UTF_8;
        }
        return String.valueOf(
                failure instanceof FileSystemException fileSystemFailure
                        ? fileSystemFailure.getReason()
                        : failure.getMessage());
    }
}
