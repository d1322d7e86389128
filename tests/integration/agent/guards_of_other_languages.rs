//! The guards on test files that are compared by their tokens.

use testmend::model::Files;
use testmend::source::{Guard, Refusal, Sources};

use crate::source::Code;

const PYTHON: &str = "import shop

def test_total():
    cart = shop.cart('tea')
    total = cart.total()
    assert total == 40
    assert 'Thank you' in cart.message(
        short=True,
    )
    assert cart.size() > 2
    # end
";

const JAVA: &str = "class CartTest {
  @Test
  void adds() {
    Cart cart = new Cart();
    assertEquals(\"Tea\", cart.first());
    assertThat(cart.names())
      .containsExactly(\"Tea\");
    // more
  }
}
";

fn review(old: &str, new: &str) -> Result<Vec<String>, Refusal> {
    let code = Code::new(&[("tests/test_cart.py", PYTHON), ("src/test/CartTest.java", JAVA)]);
    let sources = Sources::new(&code.workspace, &[], code.files.keys().cloned()).unwrap();
    let (file, text) = code.files.iter().find(|(_, text)| text.contains(old)).unwrap();
    sources.review(&Files::from([(file.clone(), text.replacen(old, new, 1))]))
}

#[test]
fn steps_names_and_values_may_change() {
    for (old, new, called_out) in [
        ("    total =", "    cart.confirm()\n    total =", 0),
        ("cart.total()", "cart.amount()", 0),
        ("== 40", "== 45", 1),
        ("'Thank you'", "'Many thanks'", 1),
        ("cart.first()", "cart.head()", 1),
        ("containsExactly(\"Tea\")", "containsExactly(\"Green tea\")", 1),
    ] {
        assert_eq!(review(old, new).map(|changed| changed.len()), Ok(called_out), "{new}");
    }
}

#[test]
fn each_guard_holds() {
    for (guard, old, new) in [
        (Guard::Syntax, "cart.total()", "cart.total("),
        (Guard::Skip, "def test", "@pytest.mark.skip\ndef test"),
        (Guard::Skip, "  @Test", "  @Disabled\n  @Test"),
        (Guard::RemovedTest, "def test_total", "def total"),
        (Guard::RemovedTest, "  @Test\n", ""),
        (Guard::RemovedAssertion, "    assert total == 40\n", ""),
        (Guard::RemovedAssertion, "assert total == 40", "'''assert total == 40'''"),
        (Guard::RemovedAssertion, "assertEquals(\"Tea\", cart.first());", "/* assertEquals(\"Tea\", cart.first()); */"),
        (Guard::WeakerAssertion, "== 40", ">= 40"),
        (Guard::WeakerAssertion, "total == 40", "total == total"),
        (Guard::WeakerAssertion, "> 2", "> 0"),
        (Guard::WeakerAssertion, "'Thank you'", "'Thank'"),
        (Guard::WeakerAssertion, "cart.total()", "40"),
        (Guard::WeakerAssertion, "assertEquals", "assertNotEquals"),
        (Guard::WeakerAssertion, "containsExactly", "contains"),
        (Guard::WeakerAssertion, "# end", "\ndef test_total():\n    pass"),
        (Guard::SwallowedError, "// more", "try { go(); } catch (Error e) {}"),
        (Guard::Branch, "    total =", "    return\n    total ="),
        (Guard::Force, "# end", "cart.click(force=True)"),
        (Guard::Sleep, "// more", "Thread.sleep(5);"),
        (Guard::Timeout, "# end", "cart.wait(timeout=99)"),
        (Guard::Mock, "# end", "monkeypatch.setattr(shop, 'a', 1)"),
        (Guard::System, "import shop", "import shop, subprocess"),
        (Guard::Script, "# end", "eval('1')"),
    ] {
        assert_eq!(review(old, new).map_err(|refusal| refusal.guard), Err(guard), "{new}");
    }
}
