// Records.java COUNT: the shape `records` of shapes.py.
import java.util.HashMap;
import java.util.Scanner;

public class Records {
	public static void main(String[] arguments) {
		final int count = Integer.parseInt(arguments[0]);
		final HashMap<String, int[]> map = new HashMap<>();
		int at = 0;

		for (int i = 0; i < count; i++)
			map.put("key" + i, new int[] { i, i + 1 });
		for (Scanner input = new Scanner(System.in); input.hasNextLine(); input.nextLine()) {
			for (int i = 0; i < 100000; i++)
				at = (map.get("key" + at)[0] * 1664525 + 1013904223) & (count - 1);
			System.out.println(at);
		}
	}
}
