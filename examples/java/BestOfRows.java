// Finds the best column of each row of a float[], which is not copied. It needs Java 22 or later.
// docs/c.md has the commands.

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;

public class BestOfRows {
  public static void main(String[] arguments) throws Throwable {
    Linker linker = Linker.nativeLinker();
    SymbolLookup library = SymbolLookup.libraryLookup(Path.of(arguments[0]), Arena.global());
    // A critical call may take arrays from the heap. The garbage collector waits until it returns.
    MethodHandle bestOfRows =
        linker.downcallHandle(
            library.find("best_of_rows").orElseThrow(),
            FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS),
            Linker.Option.critical(true));
    MethodHandle lastError =
        linker.downcallHandle(
            library.find("argpeak_last_error").orElseThrow(), FunctionDescriptor.of(ADDRESS));

    float[] scores = {1, 7, 3, 9, 2, 9};
    int[] best = new int[2];
    int status =
        (int) bestOfRows.invokeExact(
            MemorySegment.ofArray(scores), 2L, 3L, MemorySegment.ofArray(best));
    if (status != 0) {
      MemorySegment message = (MemorySegment) lastError.invokeExact();
      throw new IllegalArgumentException(message.reinterpret(Long.MAX_VALUE).getString(0));
    }
    System.out.println(Arrays.toString(best));
  }
}
