#include "../unit.h"

#include <stdlib.h>
#include <string.h>

#include "../../../src/tui/theme.h"

static struct themes *themes;

static struct themes *load(const char *path, const char *text, struct error *err)
{
	struct arena arena = { 0 };
	struct ini_file files[2] = { 0 };

	themes_free(themes);
	themes = ini_parse(files, &arena, path, text, err) < 0 ? NULL : themes_load(files, err);
	arena_free(&arena);
	return themes;
}

/* It lasts until the next is loaded. */
static const struct theme *found(const char *path, const char *text, const char *name)
{
	struct error err;

	assert_non_null(load(path, text, &err));
	return themes_find(themes, name, &err);
}

static const struct theme *parsed(const char *text)
{
	return found("/etc/themes/t.ini", text, "t");
}

static void assert_style(struct style style, int foreground, int background, unsigned emphasis)
{
	assert_int_equal(style.foreground, foreground);
	assert_int_equal(style.background, background);
	assert_int_equal(style.emphasis, emphasis);
}

static bool loads_with_color(const char *name)
{
	const struct theme *theme = found("config.ini", "", name);
	bool colored = false;

	assert_non_null(theme);
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		const struct style style = theme_style(theme, DEPTH_256, role);

		colored |= style.foreground >= 0 || style.background >= 0;
	}
	return colored;
}

TEST(a_palette_falls_back_on_the_poorer_ones)
{
	const struct theme *theme = parsed("[palette mono]\nalarm = bold\nkey = reverse\n"
					   "[Palette 8]\r\nALARM = Red on Blue\r\n"
					   "[palette 256]\nalarm = underline 203 dim\n");

	assert_style(theme_style(theme, DEPTH_MONO, ROLE_ALARM), -1, -1, EMPHASIS_BOLD);
	assert_style(theme_style(theme, DEPTH_8, ROLE_ALARM), 1, 4, 0);
	assert_style(theme_style(theme, DEPTH_256, ROLE_ALARM), 203, -1,
		     EMPHASIS_UNDERLINE | EMPHASIS_DIM);
	assert_style(theme_style(theme, DEPTH_256, ROLE_KEY), -1, -1, EMPHASIS_REVERSE);
	assert_style(theme_style(theme, DEPTH_256, ROLE_TEXT), -1, -1, 0);
}

TEST(a_warning_still_stands_out_in_the_selected_row)
{
	const struct theme *theme = parsed("[palette 8]\nalarm = bold red\nselected = reverse\n"
					   "[palette 256]\nselected = on 237\n");

	assert_style(theme_selected_style(theme, DEPTH_256, ROLE_ALARM), 1, 237, EMPHASIS_BOLD);
	assert_style(theme_selected_style(theme, DEPTH_8, ROLE_ALARM), -1, -1,
		     EMPHASIS_BOLD | EMPHASIS_REVERSE);
}

TEST(a_mistake_is_reported_with_its_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "[palette 8]\nalarm = rde", "t.ini:2: 'rde' is neither" },
		{ "[palette 8]\nalarm = 8", "t.ini:2: palette 8 has no colour '8'" },
		{ "[palette 256]\nalarm = -1", "no colour '-1'" },
		{ "[palette mono]\nalarm = red", "palette mono has no colour 'red'" },
		{ "[palette 8]\nalarm = red on", "'on' needs a colour" },
		{ "[palette 8]\nalram = red", "did you mean 'alarm'?" },
		{ "[palette 8]\nalarm = bolt", "did you mean 'bold'?" },
		{ "[theme a]\ninherit = ligth",
		  "t.ini:2: unknown theme 'ligth'; did you mean 'light'" },
		{ "[theme a]\ninherit = b\n[theme b]\ninherit = a", "inherits from itself" },
		{ "[palette 256]\nalarm = bold #ff0000", "'#ff0000' is neither" },
		{ "[theme a]\nalarm = red", "t.ini:2: unknown key 'alarm'" },
		{ "[theme]\ninherit = light\n", "t.ini:2: a theme needs a name" },
		{ "[palette 16]\nalarm = red", "expected [palette mono]" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		struct error err;

		assert_null(load("t.ini", cases[i][0], &err));
		assert_non_null(strstr(err.message, cases[i][1]));
	}
}

TEST(no_color_turns_colour_off_unless_a_theme_is_named)
{
	setenv("NO_COLOR", "", 1);
	assert_true(loads_with_color(NULL));
	setenv("NO_COLOR", "1", 1);
	assert_false(loads_with_color(NULL));
	assert_false(loads_with_color("monochrome"));
	assert_true(loads_with_color("default"));
	assert_true(loads_with_color("Light"));
	assert_true(loads_with_color("colorblind"));
}

TEST(an_unknown_theme_lists_the_known_ones)
{
	struct error err;

	assert_null(themes_find(load("config.ini", "", &err), "neon", &err));
	assert_non_null(strstr(err.message, "'neon'"));
	assert_non_null(strstr(err.message, "default, light, monochrome, colorblind"));
}

TEST(palettes_adjust_every_theme_until_one_is_named)
{
	static const char text[] =
		"[options]\ndelay = 1\n[palette 256]\nkey = 1\n"
		"[theme bare]\n[palette 256]\ngood = 2\n"
		"[theme child]\ninherit = \"later\" # ok\n[palette 256]\nbar = 3\n"
		"[theme later]\ninherit = bare\n";
	const struct theme *theme = found("config.ini", text, "Child");

	assert_style(theme_style(theme, DEPTH_256, ROLE_KEY), 1, -1, 0);
	assert_style(theme_style(theme, DEPTH_256, ROLE_GOOD), 2, -1, 0);
	assert_style(theme_style(theme, DEPTH_256, ROLE_BAR), 3, -1, 0);
	theme = found("config.ini", text, "default");
	assert_style(theme_style(theme, DEPTH_256, ROLE_KEY), 1, -1, 0);
	assert_style(theme_style(theme, DEPTH_256, ROLE_GOOD), 114, -1, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_palette_falls_back_on_the_poorer_ones),
		cmocka_unit_test(a_warning_still_stands_out_in_the_selected_row),
		cmocka_unit_test(a_mistake_is_reported_with_its_line_and_cause),
		cmocka_unit_test(no_color_turns_colour_off_unless_a_theme_is_named),
		cmocka_unit_test(palettes_adjust_every_theme_until_one_is_named),
		cmocka_unit_test(an_unknown_theme_lists_the_known_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
